"""Refuses folds that the rows cannot fill, and warns of what the others cannot score."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.fold_keys import FoldKeys
from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Notice, ProblemError, counted, listing
from svmd.app.learning.validation.advice import NAMED_CLASSES
from svmd.app.learning.validation.folds import MAX_FOLDS, default_folds, most_folds, split_rows
from svmd.app.learning.validation.splits import Splits
from svmd.solver.matrices import Indices

CHECKED_OUTER_FOLDS = 10  # bounds the work of a request. A search with no folds keeps to the defaults


def check_folds(
    folds: int | None, examples: Examples, seed: int, field: str = "folds"
) -> tuple[int, list[Notice]]:
    """How many folds to use: `folds`, or as many as suit the rows. `field` is what asked for them."""
    keys, most, default = examples.fold_keys, most_folds(examples), default_folds(examples)
    if keys is None:
        if not default:
            needs = "two classes with at least two rows each" if examples.classes else "at least two rows"
            raise _invalid(f"Cross-validation needs {needs}. Add rows, or leave it out.", field)
        if folds and folds > most:
            raise _invalid(f"{field} is {folds}, but there are {most} rows. Use at most {most} folds.", field)
        return folds or default, []

    n_keys = most + (keys.scheme == "time")
    has = f"{keys.source} has {counted(n_keys, keys.noun)}"
    if most < 2:
        detail = f"{has}, and cross-validation needs {n_keys - most + 2}. Add rows, or leave it out."
        raise _invalid(detail, keys.option)
    if keys.scheme == "given" and most > MAX_FOLDS:
        detail = f"{has}, and the limit is {MAX_FOLDS:,}. If they are groups, name it as group_column."
        raise _invalid(detail, keys.option)
    if keys.scheme == "given" and folds not in (None, most):
        raise _invalid(f"{field} is {folds}, but {has}. Make it {most}.", field)
    if folds and folds > most:
        raise _invalid(f"{field} is {folds}, but {has}. Use at most {most} folds.", field)
    splits = split_rows(examples, folds or default, seed)
    _check_learnable(splits, examples, keys)
    return splits.n_planned, list(_warnings(splits, examples, keys))


def check_outer_folds(outer_folds: int, folds: int, examples: Examples, seed: int) -> list[Notice]:
    """Each outer fold's training rows must have folds of their own, for its search."""
    _, warnings = check_folds(outer_folds, examples, seed, "outer_folds")
    without_columns = replace(examples, rows=[])
    for rows, _ in islice(split_rows(examples, outer_folds, seed), CHECKED_OUTER_FOLDS):
        if not len(split_rows(without_columns.take(rows), folds, seed)):
            units = f"{examples.fold_keys.noun}s" if examples.fold_keys else "rows"
            detail = (
                f"With outer_folds={outer_folds}, a search would get {counted(len(rows), 'row')}, which "
                f"cannot be split again. Add {units}{' of each class' if examples.classes else ''}, change "
                "outer_folds, or leave it out."
            )
            raise _invalid(detail, "outer_folds")
    return warnings


def _check_learnable(splits: Splits, examples: Examples, keys: FoldKeys) -> None:
    """In time order, folds that come before a second class are skipped. Any other fold must be scored."""
    if not splits.learnt[0].any():
        detail = (
            f"time_gap is {keys.gap:,}, which leaves the first of {splits.n_planned} folds no earlier row "
            "to learn from. Lower time_gap, or use fewer folds."
        )
        raise _invalid(detail, "time_gap")
    if len(splits) == splits.n_planned or (keys.scheme == "time" and len(splits)):
        return
    fold = np.setdiff1d(np.arange(splits.n_planned), splits.usable)[-1]
    only = quote_label(examples.classes[int(splits.learnt[fold].argmax())])
    remedy = "Use more folds, or add" if keys.scheme != "given" else "Change the folds, or add"
    detail = (
        f"With {keys.source}, {'every' if keys.scheme == 'time' else 'one'} fold would learn from the class "
        f"{only} alone. {remedy} {'earlier rows' if keys.scheme == 'time' else f'{keys.noun}s'} that have "
        "another class."
    )
    raise _invalid(detail, keys.option)


def _warnings(splits: Splits, examples: Examples, keys: FoldKeys) -> Iterator[Notice]:
    def named(classes: Indices) -> str:
        return listing([quote_label(examples.classes[at]) for at in np.flatnonzero(classes)], NAMED_CLASSES)

    if skipped := splits.n_planned - len(splits):
        message = (
            f"The earliest rows all have the class {named(splits.learnt[0])}, so the first {skipped:,} of "
            f"{splits.n_planned:,} folds had nothing to learn from and were skipped."
        )
        yield Notice(code="folds_skipped", message=message)
    held, learnt = splits.held[splits.usable], splits.learnt[splits.usable]
    if (unlearnt := np.where(learnt == 0, held, 0)).any():
        message = (
            f"With {keys.source}, some fold holds out {named(unlearnt.sum(axis=0))} but has no such row to "
            f"learn from. That makes {counted(int(unlearnt.sum()), 'error')}, whatever the model."
        )
        yield Notice(code="class_not_learnt", message=message)
    if (unscored := held.sum(axis=0) == 0).any():
        message = (
            f"Only the earliest rows have {named(unscored)}, and those are never held out. "
            "The scores do not say how well the model finds such rows."
        )
        yield Notice(code="class_not_scored", message=message)


def _invalid(detail: str, field: str) -> ProblemError:
    return ProblemError("invalid_value", detail, field=field)
