"""Reads the datasets that `dataset_ids` lists as one table, once it has checked that they belong together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import cast

from sqlalchemy import Engine

from svmd.app.data.columns.concatenation import FIELD, Tables, concatenate
from svmd.app.data.columns.kinds import infer_kind
from svmd.app.data.columns.lookup import find_columns, match_names
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.bounds import CELL_BYTES, check_expansion, check_shape
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets import store as datasets
from svmd.app.errors import Notice, ProblemError, errors_under, listing, quote
from svmd.app.settings import Settings


@dataclass(frozen=True)
class ColumnUse:
    """What the request will do with the columns, which decides whether a dataset may lack one."""

    needed: Collection[str] = ()
    ignored: Collection[str] = ()
    others_needed: bool = False  # unless they are identifiers or constants


def read_several(
    engine: Engine, dataset_ids: list[str], use: ColumnUse, settings: Settings
) -> Table | SparseTable:
    with errors_under(FIELD):
        tables = _read(engine, dataset_ids, settings)
    if len(tables) == 1:
        return tables[dataset_ids[0]]
    if all(isinstance(table, SparseTable) for table in tables.values()):
        return concatenate(cast(Tables, tables), [])
    for dataset_id, table in tables.items():
        if isinstance(table, SparseTable):
            detail = (
                f"Dataset {dataset_id} is a LIBSVM file, whose features have no names, and others are "
                "tables. Upload them all in one of those forms."
            )
            raise ProblemError("invalid_value", detail, field=FIELD)
    named = cast("dict[str, Table]", tables)
    names, left_out = _choose_columns(named, use)
    check_shape(sum(table.n_rows for table in tables.values()), len(names), settings, FIELD)
    joined = concatenate(named, names)
    if not left_out:
        return joined
    message = f"Left out {_quoted(left_out)}, which only some of the datasets have."
    return replace(joined, warnings=[*joined.warnings, Notice(code="column_dropped", message=message)])


def _read(engine: Engine, dataset_ids: list[str], settings: Settings) -> dict[str, Table | SparseTable]:
    """The limits on one table hold for them all together, and are checked before any is read."""
    if repeated := [each for at, each in enumerate(dataset_ids) if each in dataset_ids[:at]]:
        detail = f"dataset_ids lists {quote(repeated[0])} twice, which would put its rows in several folds."
        raise ProblemError("invalid_value", f"{detail} List it once.")
    if len(dataset_ids) == 1:
        return {dataset_ids[0]: datasets.read_table(engine, dataset_ids[0])}
    with engine.connect() as connection:
        check_expansion(sum(datasets.table_bytes(connection, each) for each in dataset_ids), settings)
    tables, n_bytes = {}, 0
    for dataset_id in dataset_ids:
        tables[dataset_id] = table = datasets.read_table(engine, dataset_id)
        n_bytes += (
            int(table.cells.estimated_size()) if isinstance(table, Table) else CELL_BYTES * table.n_cells
        )
        check_expansion(n_bytes, settings)  # long texts may have been compressed
    return tables


def _choose_columns(tables: dict[str, Table], use: ColumnUse) -> tuple[list[str], list[str]]:
    """The columns to keep and those to leave out, as the first dataset that has each spells it."""
    owners: dict[str, str] = {}
    for dataset_id, table in tables.items():
        known = set(match_names(list(owners), table.cells.columns))
        owners |= {name: dataset_id for name in table.cells.columns if name not in known}
    names = list(owners)
    needed, ignored = (set(find_columns(each, names).values()) for each in (use.needed, use.ignored))
    parsers = {dataset_id: TableParser(table) for dataset_id, table in tables.items()}

    def is_needed(name: str) -> bool:
        if name in needed or name in ignored or not use.others_needed:
            return name in needed
        table = tables[owners[name]]
        if not table.cells[name].count():  # empty, so its kind cannot be inferred
            return name not in partial
        if name == table.label_column or table.declared_roles.get(name) == "ignore":
            return False
        return infer_kind(table, parsers[owners[name]], name).kind not in ("identifier", "constant")

    lacking, empty = {}, set()
    for dataset_id, table in tables.items():
        found = match_names(names, table.cells.columns)
        lacking[dataset_id] = [name for name, own in zip(names, found, strict=True) if own is None]
        gaps = dict(zip(table.cells.columns, table.cells.null_count().row(0), strict=True))
        empty |= {name for name, own in zip(names, found, strict=True) if own and gaps[own] == table.n_rows}
    partial = {name for absent in lacking.values() for name in absent}
    if len(partial) == len(names):
        raise _mismatch(lacking)
    if faulty := set(filter(is_needed, partial)):
        raise _mismatch({key: [name for name in absent if name in faulty] for key, absent in lacking.items()})
    # A dataset of feedback has an empty column for each that callers did not send.
    unsent = {name for name in empty - partial if not is_needed(name)}
    left_out = (partial | unsent) - ignored
    return [name for name in names if name not in left_out], [name for name in names if name in left_out]


def _mismatch(lacking: dict[str, list[str]]) -> ProblemError:
    faults = [f"{dataset_id} lacks {_quoted(names)}" for dataset_id, names in lacking.items() if names]
    detail = (
        f"The datasets differ in their columns: {'; '.join(faults[:5])}. Add or rename those columns, or "
        "train without them: list a feature under ignore, and set an option that names one to null."
    )
    return ProblemError("missing_column", detail, field=FIELD)


def _quoted(names: Iterable[str]) -> str:
    return listing([*map(quote, names)])
