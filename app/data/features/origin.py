"""Large examples are stored as their origin: the table, in parts, and the choices that read it.

If the table comes from stored datasets, the job refers to them and needs no copy. It builds the examples
again, and gets the same ones that the request was checked with.
"""

from dataclasses import asdict, replace
from functools import partial
from typing import Any, cast

from svmd.app.data.columns.concatenation import Tables, concatenate
from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes, NoTarget, Numbers, TargetReader
from svmd.app.data.tables.serialization import table_from_parts, table_to_parts
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice

READERS: dict[str, type[TargetReader]] = {"classes": Classes, "numbers": Numbers, "none": NoTarget}


def origin_of(
    table: Table | SparseTable, choices: ColumnChoices, reader: TargetReader, dataset_ids: list[str]
) -> Bundle:
    kind = next(name for name, each in READERS.items() if isinstance(reader, each))
    facts: dict[str, Any] = {"choices": asdict(choices), "reader": [kind, vars(reader)]}
    if len(dataset_ids) > 1:
        facts |= {"datasets": dataset_ids, "names": table.cells.columns if isinstance(table, Table) else []}
    if dataset_ids and isinstance(table, Table):  # the request may have overruled the dataset's
        facts["keep_case"] = table.keep_case
    return Bundle(facts, table=partial(table_to_parts, table))


def examples_from_origin(origin: Bundle) -> Examples:
    facts, (kind, arguments) = origin.facts, origin.facts["reader"]
    choices, reader = ColumnChoices(**facts["choices"]), READERS[kind](**arguments)
    examples = examples_from_table(_read_table(origin), choices, reader)
    warnings = [Notice(**warning) for warning in facts["warnings"]]
    return replace(examples, positive=facts["positive"], warnings=warnings)


def _read_table(origin: Bundle) -> Table | SparseTable:
    assert origin.table
    facts = origin.facts
    if "datasets" in facts:
        tables = {each: table_from_parts(origin.table(each)) for each in facts["datasets"]}
        table = concatenate(cast(Tables, tables), facts["names"])
    else:
        table = table_from_parts(origin.table())
    if isinstance(table, Table) and "keep_case" in facts:
        return replace(table, keep_case=facts["keep_case"])
    return table
