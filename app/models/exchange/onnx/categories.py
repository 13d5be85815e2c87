"""One-hot encodes a column of strings, as svmd.app.data.features.one_hot does."""

from collections import defaultdict

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS
from svmd.app.data.columns.categories import cased_key, category_key
from svmd.app.data.columns.column import ColumnSpec
from svmd.app.data.columns.missing import ALWAYS_MISSING
from svmd.app.data.features.one_hot import OneHotEncoder
from svmd.app.errors import quote
from svmd.app.models.exchange.onnx.graph import DOUBLE, FLOAT, Graph, Value, not_exportable
from svmd.app.models.exchange.onnx.patterns import exact_pattern, spelling_pattern

MAX_CATEGORY_LENGTH = 1_000  # the runtime's RE2 limits the size of a pattern


def indicators(graph: Graph, cells: Value, part: OneHotEncoder, spec: ColumnSpec) -> Value:
    """Rare and unseen categories share an indicator, so the rare ones need no pattern."""
    op = graph.op
    if any(len(category_key(level)) > MAX_CATEGORY_LENGTH for level in part.levels):
        reason = f"The column {quote(part.name)} has a category of over {MAX_CATEGORY_LENGTH:,} characters."
        raise not_exportable(reason, "Shorten it and train again")
    missing_markers = sorted(ALWAYS_MISSING | (set() if spec.na_is_category else {"na"}))
    keys = _keys_by_index(part)
    patterns = [spelling_pattern(missing_markers)] + [
        exact_pattern(cased_key(level), level)
        if part.is_exact(level)
        else spelling_pattern(keys[at], [level])
        for at, level in enumerate(part.levels)
    ]
    matches = op("Concat", *(op("RegexFullMatch", cells, pattern=pattern) for pattern in patterns), axis=1)
    first = op("ArgMax", op("Pad", op("Cast", matches, to=FLOAT), [0, 0, 0, 1], np.float32(1)), axis=1)
    indices = op("Gather", [part.gap_place, *range(len(part.levels)), part.unseen_index], first)
    return op("Cast", op("Equal", indices, np.arange(len(part.features))), to=DOUBLE)


def _keys_by_index(part: OneHotEncoder) -> dict[int | None, list[str]]:
    """Each level's key and its equivalents, such as true for yes, and 2134 for 02134."""
    level_keys = list(map(category_key, part.levels))
    unpadded = [key.lstrip("0") or "0" for key in level_keys if key.isdigit()]
    candidates = sorted({*level_keys, *BOOLEANS, *unpadded})
    keys = defaultdict(list)
    for key, index in zip(candidates, part.indices(candidates), strict=True):
        keys[index].append(key)
    return keys
