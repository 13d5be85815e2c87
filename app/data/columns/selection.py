"""From a table and the user's choices to the columns, labels and weights that training uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from svmd.app.data.columns.column import Column, Kind, UsedKind
from svmd.app.data.columns.interpreting import Parsed
from svmd.app.data.columns.kinds import infer_kind
from svmd.app.data.columns.labelling import read_target
from svmd.app.data.columns.leaks import find_leaks
from svmd.app.data.columns.lookup import find_column, find_columns
from svmd.app.data.columns.summary import ColumnDecision
from svmd.app.data.columns.target import check_classes, find_target
from svmd.app.data.columns.values import Values
from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.table import Table
from svmd.app.data.tables.weights import check_every_class_counts
from svmd.app.errors import Notice, ProblemError, listing, quote, suggest
from svmd.solver.matrices import Floats, Indices

Option: TypeAlias = Literal["target", "weight_column", "ignore", "categorical", "numeric", "text"]
MOST_NAMED = 10
HOW_TO_KEEP = "list it under categorical, numeric or text"


@dataclass(frozen=True)
class ColumnChoices:
    target: str | None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    text: Sequence[str] = ()
    weight_column: str | None = None


@dataclass(frozen=True)
class Selection:
    columns: list[Column]
    target: str
    classes: list[Label]
    y: Indices
    sample_weights: Floats
    row_numbers: Indices  # positions as sent; rows without a label are gone
    decisions: list[ColumnDecision]
    warnings: list[Notice]


def select_columns(table: Table, choices: ColumnChoices, max_classes: int) -> Selection:
    target = find_target(table, choices.target)
    options = _resolve(choices, target, table.cells.columns)
    values = Values(table, target)
    labels = read_target(table, values, target)
    warnings = labels.warnings + check_classes(table, values, target, labels, max_classes)
    rows = np.flatnonzero(labels.codes >= 0)
    y = labels.codes[rows]
    warnings += _report_skipped(target, np.flatnonzero(labels.codes < 0))

    columns, decisions = [], []
    weights: Floats = np.ones(len(rows))
    for name in table.cells.columns:
        option = options.get(name)
        kind: Kind
        if option == "target":
            kind, role, reason = "categorical", "target", f"It holds the {len(labels.distinct)} classes."
        elif option == "weight_column":
            weights = _read_weights(table, values, name, rows)
            check_every_class_counts("weight_column", np.bincount(y, weights) > 0, labels.distinct)
            kind, role, reason = "numeric", "weight", "The request names it as weight_column."
        elif option == "ignore":
            kind = infer_kind(table, values, name).kind
            role, reason = "ignored", "The request lists it under ignore."
        else:
            if option is None:
                inferred = infer_kind(table, values, name)
                kind, reason, parsed = inferred.kind, inferred.reason, inferred.parsed
            else:
                kind, reason, parsed = option, f"The request lists it under {option}.", None
            role = "dropped"
            if kind != "identifier" and kind != "constant":
                column, notices = _read_feature(table, values, name, kind, parsed)
                columns.append(column.take(rows) if len(rows) < len(labels.codes) else column)
                role = "feature"
                warnings += notices
        decisions.append(ColumnDecision(name=name, kind=kind, role=role, reason=reason))

    if not columns:
        raise _nothing_to_learn_from(decisions)
    warnings += _report_dropped(decisions) + find_leaks(columns, y, target)
    return Selection(columns, target, labels.distinct, y, weights, rows, decisions, warnings)


def _resolve(choices: ColumnChoices, target: str, columns: list[str]) -> dict[str, Option]:
    """The option that names each column, under the table's spelling of the name."""
    listed: dict[Option, Sequence[str]] = {
        "weight_column": [] if choices.weight_column is None else [choices.weight_column],
        "ignore": choices.ignore,
        "categorical": choices.categorical,
        "numeric": choices.numeric,
        "text": choices.text,
    }
    options: dict[str, Option] = {target: "target"}
    for option, wanted in listed.items():
        for written, name in find_columns(wanted, columns).items():
            if name is None:
                raise _unknown_column(option, written, columns)
            earlier = options.setdefault(name, option)
            # A target is categorical and a weight numeric already, so saying so is no conflict.
            if (earlier, option) not in (
                (option, option),
                ("target", "categorical"),
                ("weight_column", "numeric"),
            ):
                detail = f"Both {earlier} and {option} name the column {quote(name)}. Take it out of one."
                raise ProblemError("conflicting_columns", detail, field=option)
    return options


def _unknown_column(option: Option, written: str, columns: list[str]) -> ProblemError:
    advice = suggest(written, columns)
    if option != "weight_column" and "," in written and find_column(written.split(",")[0], columns):
        advice = f"Give each name by itself: as an item of the list, or in a form as another {option} field."
    detail = f"{option} names {quote(written)}, which is not a column. {advice}"
    return ProblemError("unknown_column", detail, field=option)


def _read_feature(
    table: Table, values: Values, name: str, kind: UsedKind, parsed: Parsed | None
) -> tuple[Column, list[Notice]]:
    if kind == "categorical" or kind == "text":
        return values.words(name, kind), []
    parsed = parsed or (values.numbers(name) if kind == "numeric" else values.dates(name))
    if parsed.ambiguity:
        raise parsed.ambiguity
    if np.isnan(parsed.column.values).all():
        cells = table.cells[name].drop_nulls()
        found = f"its first cell is {quote(str(cells[0]))}" if len(cells) else "it is empty"
        detail = f"numeric names {quote(name)}, which holds no number: {found}. Take it out of numeric."
        raise ProblemError("invalid_value", detail, field="numeric")
    return parsed.column, parsed.warnings


def _read_weights(table: Table, values: Values, name: str, rows: Indices) -> Floats:
    parsed = values.numbers(name)
    if parsed.ambiguity:
        raise parsed.ambiguity
    weights = parsed.column.values[rows]
    if len(faulty := rows[~(np.isfinite(weights) & (weights >= 0))]):
        row = int(faulty[0])
        cell = table.cells[name][row]
        found = "empty" if cell is None else quote(str(cell))
        raise ProblemError(
            "invalid_value",
            f"The weight in column {quote(name)} at row {row} is {found}. "
            "Give every row a number of 0 or more.",
            field="weight_column",
            row=row,
            column=table.cells.get_column_index(name),
        )
    return weights


def _report_skipped(target: str, rows: Indices) -> list[Notice]:
    if len(rows) == 0:
        return []
    count, which = ("1 row", "row") if len(rows) == 1 else (f"{len(rows):,} rows", "rows")
    message = f"Skipped {count} with no label in {quote(target)} ({which} {listing(rows)}, counted from 0)."
    return [Notice(code="rows_skipped", message=message)]


def _report_dropped(decisions: list[ColumnDecision]) -> list[Notice]:
    dropped = [decision for decision in decisions if decision.role == "dropped"]
    dropped.sort(key=lambda decision: decision.kind == "constant")  # an identifier is the likelier surprise
    messages = [
        f"Dropped the {decision.kind} column {quote(decision.name)}. {decision.reason}"
        + (f" To use it, {HOW_TO_KEEP}." if decision.kind == "identifier" else "")
        for decision in dropped[:MOST_NAMED]
    ]
    if len(dropped) > MOST_NAMED:
        messages.append(f"Dropped {len(dropped) - MOST_NAMED:,} more, which the model's columns list.")
    return [Notice(code="column_dropped", message=message) for message in messages]


def _nothing_to_learn_from(decisions: list[ColumnDecision]) -> ProblemError:
    others = [decision for decision in decisions if decision.role != "target"]
    if others:
        reasons = " ".join(f"{quote(other.name)}: {other.reason}" for other in others[:MOST_NAMED])
        detail = f"No column is left to learn from. {reasons} To use a column, {HOW_TO_KEEP}."
    else:
        detail = "The target is the only column. Add others, or send delimiter if the file has them already."
    return ProblemError("no_usable_column", detail)
