"""Turns a table and the user's column options into training examples: features, labels and weights."""

from dataclasses import replace

import numpy as np

from svmd.app.data.columns.column import Column, Kind, StringColumn, UsedKind
from svmd.app.data.columns.kinds import infer_kind
from svmd.app.data.columns.lookup import find_column, find_columns
from svmd.app.data.columns.multi_label import refuse_lists
from svmd.app.data.columns.parse import ParsedColumn
from svmd.app.data.columns.schemas import ColumnDecision
from svmd.app.data.columns.spill import column_keeper
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.vectors import ParsedVectors
from svmd.app.data.features.column_choices import (
    ColumnChoices,
    Option,
    find_allowed,
    find_time_column,
    flagged_roles,
    resolve_options,
)
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.feature_options import FeatureOptions
from svmd.app.data.features.fold_keys import OPTIONS
from svmd.app.data.features.key_columns import keys_from_column
from svmd.app.data.features.spare import spare_columns
from svmd.app.data.features.sparse_examples import sparse_examples
from svmd.app.data.features.targets import TargetReader
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.errors import Notice, ProblemError, counted, listing, quote
from svmd.solver.matrices import Floats, Indices

MAX_LISTED = 10
MAX_CONSTANT_LENGTH = 200
HOW_TO_KEEP = "list it under categorical, numeric or text"
HOW_TO_GROUP = "If rows that share a value belong together, send group_column"


def examples_from_table(table: Table | SparseTable, choices: ColumnChoices, reader: TargetReader) -> Examples:
    if isinstance(table, SparseTable):
        return sparse_examples(table, choices, reader)
    target = reader.find_column(table, choices.target)
    options = resolve_options(choices, target, reader, table.cells.columns)
    time_column = find_time_column(choices.time_column, options, table.cells.columns)
    allowed = find_allowed(choices.features, options, table.cells.columns)
    flagged = flagged_roles(table, options, allowed)
    options |= flagged
    parser = TableParser(table, target)
    if target is not None and target not in find_columns(choices.categorical, table.cells.columns).values():
        refuse_lists(table, parser, target, has_classes=reader.kind == "categorical")
    found = reader.from_column(table, parser, target)
    rows, height = found.rows, table.cells.height
    warnings = found.warnings + _report_skipped(target or "", np.delete(np.arange(height), rows))
    warnings += _report_flagged(flagged)

    is_named = table.label_column in options or table.label_column in allowed
    unused_labels = None if reader.needed or is_named else table.label_column
    if unused_labels:
        message = f"The labels in {quote(unused_labels)} were ignored: all rows were taken as ordinary."
        warnings.append(Notice(code="labels_ignored", message=message))

    columns, decisions, unused = [], [], {}
    keep = column_keeper(table.n_cells)
    weights: Floats = np.ones(len(rows))
    for name in table.cells.columns:
        option = options.get(name)
        kind: Kind
        if option == "target":
            kind, role, reason = reader.kind, "target", reader.describe(found)
        elif option == "weight_column":
            weights = _read_weights(parser, name, rows)
            reader.check_weights(found, weights, "weight_column")
            kind, role, reason = "numeric", "weight", "The request names it as weight_column."
        elif option == "group_column" or option == "fold_column":
            kind, role = "categorical", option.removesuffix("_column")
            reason = f"The request names it as {option}."
        elif name == unused_labels:
            kind, role, reason = "categorical", "dropped", "It holds labels, and this task has no target."
        elif option == "ignore":
            unused[name] = infer_kind(table, parser, name)
            kind, role, reason = unused[name].kind, "ignored", "The request lists it under ignore."
        elif allowed and name not in allowed:
            unused[name] = infer_kind(table, parser, name)
            kind, role, reason = unused[name].kind, "ignored", "The request does not list it under features."
            if option:
                message = f"Left out {quote(name)}, which {option} names. To use it, add it to features."
                warnings.append(Notice(code="column_dropped", message=message))
        else:
            if option is None:
                inferred = infer_kind(table, parser, name)
                kind, reason, parsed = inferred.kind, inferred.reason, inferred.vectors or inferred.parsed
                warnings += inferred.warnings
                if name == time_column and kind == "identifier":  # a count of days looks like one
                    kind, reason = parser.looks_like(name) or kind, "The request names it as time_column."
                if name in allowed and kind == "identifier":
                    warnings.append(_identifier_kept(name, reason))
                    kind, parsed = parser.looks_like(name) or "categorical", None
                    reason = "The request lists it under features."
                if kind == "identifier":
                    unused[name] = inferred
            else:
                kind, reason, parsed = option, f"The request lists it under {option}.", None
                if option == "numeric" and parser.holds_vectors(name):
                    kind = "vector"
            role = "dropped"
            if kind != "identifier" and kind != "constant":
                column, notices = _read_feature(parser, name, kind, parsed, choices)
                columns.append(keep(column.take(rows) if len(rows) < height else column))
                role = "feature"
                warnings += notices
        if name in flagged:
            reason = "The file's header flags it so."
        value = _only_value(parser, name) if (kind, role) == ("constant", "dropped") else None
        decisions.append(ColumnDecision(name=name, kind=kind, role=role, reason=reason, value=value))

    if table.weights is not None:
        weights = weights * table.weights.to_numpy()[rows]
        reader.check_weights(found, weights, "file")
        message = "The file gives its rows weights, which multiply C. A row without one has the weight 1."
        warnings.append(Notice(code="row_weights", message=message))

    keys = None
    for scheme, field in OPTIONS.items():
        if (written := getattr(choices, field)) is not None:
            name = find_column(written, table.cells.columns) or written
            keys, notices = keys_from_column(parser, scheme, name, rows, weights > 0, choices.time_gap)
            warnings += [notice for notice in notices if notice not in warnings]
    if not columns:
        raise _no_usable_column(decisions)
    choices.refuse_unused({column.spec.kind for column in columns})
    spare = [] if keys else list(map(keep, spare_columns(parser, unused, rows)))
    scalars = [column for column in columns if column.spec.kind != "vector"]
    warnings += _report_dropped(decisions, spare) + reader.leaks(scalars, found, target or "")
    warnings = [*table.warnings, *(notice for notice in warnings if notice not in table.warnings)]
    features = [column.spec.name for column in columns]
    return Examples(
        columns, features, found.classes, found.y, weights, rows, target, decisions, warnings, keys, spare
    )


def _report_flagged(flagged: dict[str, Option]) -> list[Notice]:
    uses = [
        f"{quote(name)} {'is left out' if role == 'ignore' else 'weighs the rows'}"
        for name, role in flagged.items()
    ]
    message = f"As the header's flags ask, {listing(uses)}. To learn from such a column, {HOW_TO_KEEP}."
    return [Notice(code="flags_applied", message=message)] if flagged else []


def _read_feature(
    parser: TableParser,
    name: str,
    kind: UsedKind,
    parsed: ParsedColumn | ParsedVectors | None,
    options: FeatureOptions,
) -> tuple[Column, list[Notice]]:
    if kind == "categorical":
        return parser.strings(name, kind), parser.case_warnings(name)
    if kind == "text":
        column = parser.strings(name, kind)
        return replace(column, spec=options.text_spec(column.spec)), []
    if kind == "vector" or isinstance(parsed, ParsedVectors):
        vectors = parsed if isinstance(parsed, ParsedVectors) else parser.vectors(name)
        if vectors.error:
            raise vectors.error
        return vectors.column, vectors.warnings
    is_inferred = parsed is not None  # and so known to have values
    parsed = parsed or (parser.numbers(name) if kind == "numeric" else parser.dates(name))
    if parsed.ambiguity:
        raise parsed.ambiguity
    if not is_inferred and np.isnan(parsed.column.values).all():
        cells = parser.cells(name).drop_nulls()
        found = f"its first cell is {quote(str(cells[0]))}" if len(cells) else "it is empty"
        detail = f"numeric names {quote(name)}, which holds no number: {found}. Take it out of numeric."
        raise ProblemError("invalid_value", detail, field="numeric")
    if kind == "date" and options.date_parts:  # read again, as local time
        return parser.dates(name, replace(parsed.column.spec, date_parts=True)).column, parsed.warnings
    return parsed.column, parsed.warnings


def _read_weights(parser: TableParser, name: str, rows: Indices) -> Floats:
    parsed = parser.numbers(name)
    if parsed.ambiguity:
        raise parsed.ambiguity
    weights = parsed.column.values[rows]
    if len(faulty := rows[~(np.isfinite(weights) & (weights >= 0))]):
        row = int(faulty[0])
        cell = parser.cells(name)[row]
        found = "empty" if cell is None else quote(str(cell))
        raise ProblemError(
            "invalid_value",
            f"The weight in column {quote(name)} at row {row} is {found}. "
            "Give every row a number of 0 or more.",
            field="weight_column",
            row=row,
            column=parser.position(name),
        )
    return weights


def _report_skipped(target: str, rows: Indices) -> list[Notice]:
    if len(rows) == 0:
        return []
    count, which = counted(len(rows), "row"), "row" if len(rows) == 1 else "rows"
    message = f"Skipped {count} with no label in {quote(target)} ({which} {listing(rows)}, counted from 0)."
    return [Notice(code="rows_skipped", message=message)]


def _report_dropped(decisions: list[ColumnDecision], spare: list[Column]) -> list[Notice]:
    repeating = {column.spec.name for column in spare if isinstance(column, StringColumn)}
    dropped = [
        decision
        for decision in decisions
        if decision.kind in ("identifier", "constant") and decision.role == "dropped"
    ]
    dropped.sort(key=lambda decision: decision.kind == "constant")  # identifiers first: they matter more
    messages = [
        f"Dropped the {decision.kind} column {quote(decision.name)}. {decision.reason}"
        + (f" To use it, {HOW_TO_KEEP}." if decision.kind == "identifier" else "")
        + (f" {HOW_TO_GROUP}={decision.name}." if decision.name in repeating else "")
        for decision in dropped[:MAX_LISTED]
    ]
    if len(dropped) > MAX_LISTED:
        messages.append(f"Dropped {len(dropped) - MAX_LISTED:,} more, which the model's columns list.")
    return [Notice(code="column_dropped", message=message) for message in messages]


def _only_value(parser: TableParser, name: str) -> str | None:
    cell = next(iter(parser.strings(name, "categorical").levels), "")
    return cell if 0 < len(cell) <= MAX_CONSTANT_LENGTH and parser.looks_like(name) != "date" else None


def _identifier_kept(name: str, reason: str) -> Notice:
    message = (
        f"{quote(name)} looks like an identifier, and is used because features lists it. {reason} "
        "If it only tells the rows apart, the scores may be too good: take it out of features."
    )
    return Notice(code="identifier_kept", message=message)


def _no_usable_column(decisions: list[ColumnDecision]) -> ProblemError:
    others = [decision for decision in decisions if decision.role != "target"]
    others.sort(key=lambda other: other.role == "ignored")  # the user knows why those are out
    if others:
        reasons = " ".join(f"{quote(other.name)}: {other.reason}" for other in others[:MAX_LISTED])
        detail = f"No column is left to learn from. {reasons} To use a column, {HOW_TO_KEEP}."
    else:
        detail = "The target is the only column. Add others, or send delimiter if the file has them already."
    return ProblemError("no_usable_column", detail)
