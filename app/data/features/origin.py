"""Large examples are stored as their origin: the table, in parts, and the choices that read it.

The table can then be a stored dataset's own. The job reads it again, and gets the examples that were checked.
"""

import gc
from dataclasses import asdict, replace
from functools import partial

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.selection import ColumnChoices, examples_from_table
from svmd.app.data.features.targets import Classes, NoTarget, Numbers, TargetReader
from svmd.app.data.tables.serialization import table_from_parts, table_to_parts
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice

READERS: dict[str, type[TargetReader]] = {"classes": Classes, "numbers": Numbers, "none": NoTarget}


def origin_of(table: Table | SparseTable, choices: ColumnChoices, reader: TargetReader) -> Bundle:
    kind = next(name for name, each in READERS.items() if isinstance(reader, each))
    facts = {"choices": asdict(choices), "reader": [kind, vars(reader)]}
    return Bundle(facts, table=partial(table_to_parts, table))


def examples_from_origin(origin: Bundle) -> Examples:
    assert origin.table
    facts, (kind, arguments) = origin.facts, origin.facts["reader"]
    choices, reader = ColumnChoices(**facts["choices"]), READERS[kind](**arguments)
    examples = examples_from_table(table_from_parts(origin.table()), choices, reader)
    gc.collect()  # the parser is part of a cycle, and holds the table
    warnings = [Notice(**warning) for warning in facts["warnings"]]
    return replace(examples, positive=facts["positive"], warnings=warnings)
