"""The options of a request that name columns, and which column each one means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from svmd.app.data.columns.lookup import find_column, find_columns
from svmd.app.data.features.feature_options import FeatureOptions
from svmd.app.data.features.targets import TargetReader
from svmd.app.data.tables.table import Table
from svmd.app.errors import ProblemError, quote, suggest

Option: TypeAlias = Literal[
    "target", "weight_column", "group_column", "fold_column", "ignore", "categorical", "numeric", "text"
]
NOT_FEATURES = ("target", "weight_column", "group_column", "fold_column", "ignore")


@dataclass(frozen=True)
class ColumnChoices(FeatureOptions):
    target: str | None
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    text: Sequence[str] = ()
    weight_column: str | None = None
    group_column: str | None = None  # at most one of these three
    time_column: str | None = None
    fold_column: str | None = None
    time_gap: int = 0
    features: Sequence[str] = ()  # if there are any, all other columns are ignored


def resolve_options(
    choices: ColumnChoices, target: str | None, reader: TargetReader, columns: list[str]
) -> dict[str, Option]:
    """The option that names each column, under the table's spelling of the name."""
    listed: dict[Option, Sequence[str]] = {
        "weight_column": [] if choices.weight_column is None else [choices.weight_column],
        "group_column": [] if choices.group_column is None else [choices.group_column],
        "fold_column": [] if choices.fold_column is None else [choices.fold_column],
        "ignore": choices.ignore,
        "categorical": choices.categorical,
        "numeric": choices.numeric,
        "text": choices.text,
    }
    options: dict[str, Option] = {} if target is None else {target: "target"}
    for option, wanted in listed.items():
        for written, name in find_columns(wanted, columns).items():
            if name is None:
                raise _unknown_column(option, written, columns)
            earlier = options.setdefault(name, option)
            # These pairs of options agree with each other.
            if (earlier, option) not in (
                (option, option),
                ("target", reader.kind),
                ("weight_column", "numeric"),
                ("group_column", "ignore"),
                ("fold_column", "ignore"),
            ):
                raise _conflict(earlier, option, name)
    return options


def find_allowed(wanted: Sequence[str], options: dict[str, Option], columns: list[str]) -> set[str]:
    """The columns that `features` lists. Another option may give them a kind, but no other role."""
    allowed = set()
    for written, name in find_columns(wanted, columns).items():
        if name is None:
            raise _unknown_column("features", written, columns)
        if (option := options.get(name, "")) in NOT_FEATURES:
            raise _conflict(option, "features", name)
        allowed.add(name)
    return allowed


def flagged_roles(table: Table, options: dict[str, Option], allowed: set[str]) -> dict[str, Option]:
    """The roles that the file gives its columns, where the request gives no other."""
    flagged: dict[str, Option] = {}
    for name, role in table.declared_roles.items():
        has_weights = "weight_column" in (*options.values(), *flagged.values())
        if name not in options and name not in allowed:
            flagged[name] = "ignore" if has_weights else role
    return flagged


def find_time_column(written: str | None, options: dict[str, Option], columns: list[str]) -> str | None:
    """Unlike the other named columns, it may also be ignored or be given a kind."""
    if written is None:
        return None
    if (name := find_column(written, columns)) is None:
        raise _unknown_column("time_column", written, columns)
    if options.get(name) == "target":
        raise _conflict("target", "time_column", name)
    return name


def _conflict(first: str, second: str, name: str) -> ProblemError:
    detail = f"Both {first} and {second} name the column {quote(name)}. Take it out of one."
    return ProblemError("conflicting_columns", detail, field=second)


def _unknown_column(option: str, written: str, columns: list[str]) -> ProblemError:
    advice = suggest(written, columns)
    if not option.endswith("_column") and "," in written and find_column(written.split(",")[0], columns):
        advice = "Give each name by itself, as an item of the list."
    detail = f"{option} names {quote(written)}, which is not a column. {advice}"
    return ProblemError("unknown_column", detail, field=option)
