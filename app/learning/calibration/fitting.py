"""Fits a model's probabilities by Platt scaling (Platt, 1999), and warns where they are unreliable."""

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Notice, listing
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.one_vs_one import class_pair
from svmd.solver.probability.calibration import calibrate

FEW_ROWS = 10  # a class with fewer held-out rows gets the warning probabilities_rough
NAMED_CLASSES = 5  # in a message


def fit_calibration(
    examples: Examples, class_weights: Floats, held_out: Floats, own_margins: Floats
) -> tuple[Calibration, list[Notice]]:
    """Margins are (rows, classes − 1). `held_out` is NaN in the rows that no finished fold held out.

    Sample weights count here. Class weights do not, so the probabilities stay those of the data.
    """
    sigmoids, in_sample = calibrate(examples.y, held_out, own_margins, examples.sample_weights)
    counted, count = examples.sample_weights > 0, len(examples.classes)
    sizes = np.bincount(examples.y[counted], minlength=count)
    held = np.bincount(examples.y[counted & np.isfinite(held_out).any(axis=1)], minlength=count)
    names = [quote_label(label) for label in examples.classes]
    notices = [
        *_in_sample(in_sample, sizes, names),
        *_cut_short(held, sizes),
        *_rough(held, names),
        *_flat(sigmoids.flat, names),
    ]
    return Calibration(sigmoids, class_weighted=bool(np.ptp(class_weights))), notices


def _in_sample(in_sample: Mask, sizes: Indices, names: list[str]) -> list[Notice]:
    if not in_sample.any():
        return []
    too_few = np.sort(sizes)[-2] < 2 or (sizes[in_sample] < 2).all()
    cause, remedy = (
        ("A class of one row cannot be held out", "Add rows")
        if too_few
        else ("The time limit left too little room for folds", "Raise time_limit")
    )
    message = (
        f"{cause}, so the probabilities of {_list_classes(in_sample, names)} were fitted to rows that the model "
        f"was trained on, and may be too confident. {remedy}."
    )
    return [Notice(code="probabilities_in_sample", message=message)]


def _cut_short(held: Indices, sizes: Indices) -> list[Notice]:
    if not 0 < held.sum() < sizes[sizes > 1].sum():
        return []
    message = (
        f"The time limit cut the folds short, so the probabilities rest on {held.sum():,} of "
        f"{sizes.sum():,} rows. Raise time_limit for all."
    )
    return [Notice(code="probabilities_cut_short", message=message)]


def _rough(held: Indices, names: list[str]) -> list[Notice]:
    few = (held > 0) & (held < FEW_ROWS)
    if not few.any():
        return []
    message = (
        f"The probabilities of {_list_classes(few, names)} are rough: "
        f"they rest on fewer than {FEW_ROWS} held-out rows of the class."
    )
    return [Notice(code="probabilities_rough", message=message)]


def _flat(flat: Mask, names: list[str]) -> list[Notice]:
    if not flat.any():
        return []
    earlier, later = class_pair(len(names), int(flat.argmax()))
    others = f" The same holds for {flat.sum() - 1:,} more of the {len(flat):,} pairs." * int(flat.sum() > 1)
    message = (
        f"On held-out rows the model did not tell {names[earlier]} from {names[later]}, so their "
        f"probabilities stay near their shares of the rows.{others} Try tune, scaling or more rows."
    )
    return [Notice(code="probabilities_flat", message=message)]


def _list_classes(chosen: Mask, names: list[str]) -> str:
    return listing([names[at] for at in np.flatnonzero(chosen)], NAMED_CLASSES)
