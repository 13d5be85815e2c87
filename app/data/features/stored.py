"""Keeps a table's stored preparation in model format 1 unless it uses something that format 2 added.

A release cannot load a key that it does not know. So an added key is written only where it differs from
its default, and a model that has one is in format 2.
"""

from dataclasses import fields
from functools import cache
from typing import Any

FORMAT_1_FACTS = {"kind", "scale", "readings", "indicators", "vocabularies"}
FORMAT_1_KINDS = {"numeric", "categorical", "date", "text"}
FORMAT_1_FIELDS = {
    *("name", "kind", "position", "decimal", "date_order", "unit", "zero_or_one", "na_is_category"),
    *("table_width", "target_position", "levels", "rare", "gap_is_category", "gap_place"),
}


def stored_fields(part: Any) -> dict[str, Any]:
    """The fields of a ColumnSpec or a OneHotEncoder, without the added ones that hold their default."""
    kind: type = type(part)
    return {
        name: getattr(part, name)
        for name, default in _defaults(kind).items()
        if name in FORMAT_1_FIELDS or getattr(part, name) != default
    }


def stored_facts(facts: dict[str, Any]) -> dict[str, Any]:
    """Leaves out the added facts that are empty."""
    return {name: value for name, value in facts.items() if value or name in FORMAT_1_FACTS}


def needs_format_2(facts: dict[str, Any]) -> bool:
    """`facts` are those of any preparation's bundle."""
    if facts["kind"] != "table":
        return bool(facts["kind"] == "estimator")
    return not (
        facts.keys() <= FORMAT_1_FACTS
        and all(reading["kind"] in FORMAT_1_KINDS for reading in facts["readings"])
        and all(part.keys() <= FORMAT_1_FIELDS for part in facts["readings"] + facts["indicators"])
    )


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind)}
