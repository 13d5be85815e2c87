"""What would break for the callers of one model if another took its place."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from svmd.app.data.columns.lookup import match_names
from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.labels import Label, label_text, quote_label
from svmd.app.errors import counted, listing, quote
from svmd.app.models.parts import ModelParts
from svmd.app.models.schemas import Model


class Kind(NamedTuple):
    name: str
    width: int = 1

    def __str__(self) -> str:
        return f"a vector of {self.width:,}" if self.name == "vector" else self.name


def differences(old: ModelParts, new: ModelParts) -> list[str]:
    """Clauses about `new`, such as "needs the column 'age'". Empty if the callers of `old` are safe."""
    return [*_answers(old.model, new.model), *_columns(old, new)]


def _answers(old: Model, new: Model) -> Iterator[str]:
    if old.task != new.task:
        yield f"its task is {new.task}, not {old.task}"
        return
    yield from _classes(old, new)
    before, after = old.parameters, new.parameters
    if before.probability and not after.probability:
        yield "it gives no probabilities"
    if before.coverage and not after.coverage:
        yield "it gives no intervals (lower and upper)"
    if before.multiclass == "ovr" and after.multiclass != "ovr":
        yield "it gives no class_scores"


def _classes(old: Model, new: Model) -> Iterator[str]:
    # Keyed by their JSON, since 1 == 1.0 == True in Python, and a caller's parser tells them apart.
    before, after = ({json.dumps(label): label for label in each.classes or ()} for each in (old, new))
    gone = [label for key, label in before.items() if key not in after]
    added = [label for key, label in after.items() if key not in before]
    gone_text, added_text = (listing([*map(_typed, labels)]) for labels in (gone, added))
    if gone and sorted(map(label_text, gone)) == sorted(map(label_text, added)):
        yield f"its labels are of another type: {added_text} in place of {gone_text}"
        return
    if added:
        yield f"it also predicts {added_text}"
    if gone:
        yield f"it never predicts {gone_text}"


def _typed(label: Label) -> str:
    """Only a string is quoted."""
    return quote_label(label) if isinstance(label, str) else json.dumps(label)


def _columns(old: ModelParts, new: ModelParts) -> Iterator[str]:
    """A column that is no longer used breaks only callers that send X: records may have columns to spare."""
    before, after = _kinds(old), _kinds(new)
    sent_as = dict(zip(after, match_names(list(after), before), strict=True))
    if added := [quote(name) for name, sent in sent_as.items() if sent is None]:
        yield f"it needs {counted(len(added), 'other column')}: {listing(added)}"
    changed = [
        f"{quote(name)} as {after[name]}, not {before[sent]}"
        for name, sent in sent_as.items()
        if sent is not None and before[sent] != after[name]
    ]
    if changed:
        yield f"it reads {listing(changed, separator=', and ')}"
    old_width, new_width = _width_of_matrix(before), _width_of_matrix(after)
    if old_width is None or list(sent_as.values()) == list(before):
        return
    if new_width is None:
        yield "it takes records, and no X"
    elif new_width != old_width:
        unused = [*map(quote, before.keys() - sent_as.values())]
        without = f" (without {listing(sorted(unused))})" if unused else ""
        yield f"a row of X has {counted(new_width, 'value')}, not {old_width:,}{without}"
    elif not added:
        yield f"X has its columns in another order: {listing([*map(quote, after)])}"


def _width_of_matrix(kinds: dict[str, Kind]) -> int | None:
    """None if the model takes no X."""
    is_numbers = all(kind.name in ("numeric", "vector") for kind in kinds.values())
    return sum(kind.width for kind in kinds.values()) if is_numbers else None


def _kinds(parts: ModelParts) -> dict[str, Kind]:
    """The kind of each required column, in the order of X."""
    decided = {column.name: column.kind for column in parts.model.columns or ()}
    kinds = {name: Kind(decided.get(name, "numeric")) for name in parts.model.features}
    if Kind("vector") in kinds.values():  # the summary lacks their lengths
        specs = load_preparation(parts.bundle("preparation"), max_cells=0).column_specs
        kinds |= {spec.name: Kind("vector", spec.length) for spec in specs if spec.length}
    return kinds
