"""Fits a model's probabilities by Platt scaling (Platt, 1999), and warns where they are unreliable."""

from collections.abc import Iterator

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Notice, listing
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.validation.advice import NAMED_CLASSES
from svmd.solver.matrices import Floats, Mask
from svmd.solver.one_vs_one import class_pair
from svmd.solver.probability.calibration import calibrate

FEW_ROWS = 10  # a class with fewer held-out rows gets the warning probabilities_rough


def fit_calibration(
    examples: Examples, class_weights: Floats, held_out: Floats, own_margins: Floats, cut_short: bool
) -> tuple[Calibration, list[Notice]]:
    """Margins are (rows, classes − 1). `held_out` is NaN in the rows that no finished fold held out.

    `cut_short` says that the time limit cost folds. Folds in time order leave rows out without that.
    Sample weights count here. Class weights do not, so the probabilities stay those of the data.
    """
    sigmoids, in_sample = calibrate(examples.y, held_out, own_margins, examples.sample_weights)
    notices = list(_warnings(examples, held_out, in_sample, sigmoids.flat, cut_short))
    return Calibration(sigmoids, class_weighted=bool(np.ptp(class_weights))), notices


def _warnings(
    examples: Examples, held_out: Floats, in_sample: Mask, flat: Mask, cut_short: bool
) -> Iterator[Notice]:
    counted, count = examples.sample_weights > 0, len(examples.classes)
    sizes = np.bincount(examples.y[counted], minlength=count)
    held = np.bincount(examples.y[counted & np.isfinite(held_out).any(axis=1)], minlength=count)
    names = [quote_label(label) for label in examples.classes]

    def listed(chosen: Mask) -> str:
        return listing([names[at] for at in np.flatnonzero(chosen)], NAMED_CLASSES)

    if in_sample.any():
        cause, remedy = "The time limit left too little room for folds", "Raise time_limit"
        if np.sort(sizes)[-2] < 2 or (sizes[in_sample] < 2).all():
            cause, remedy = "A class of one row cannot be held out", "Add rows"
        elif not cut_short:
            cause, remedy = "No fold both learnt and held out such rows", "Add rows, or use other folds"
        message = (
            f"{cause}, so the probabilities of {listed(in_sample)} were fitted to rows that the model "
            f"was trained on, and may be too confident. {remedy}."
        )
        yield Notice(code="probabilities_in_sample", message=message)
    if cut_short and 0 < held.sum() < sizes[sizes > 1].sum():
        message = (
            f"The time limit cut the folds short, so the probabilities rest on {held.sum():,} of "
            f"{sizes.sum():,} rows. Raise time_limit for all."
        )
        yield Notice(code="probabilities_cut_short", message=message)
    if (few := (held > 0) & (held < FEW_ROWS)).any():
        message = (
            f"The probabilities of {listed(few)} are rough: "
            f"they rest on fewer than {FEW_ROWS} held-out rows of the class."
        )
        yield Notice(code="probabilities_rough", message=message)
    if n_flat := int(flat.sum()):
        earlier, later = class_pair(count, int(flat.argmax()))
        others = f" The same holds for {n_flat - 1:,} more of the {len(flat):,} pairs." if n_flat > 1 else ""
        message = (
            f"On held-out rows the model did not tell {names[earlier]} from {names[later]}, so their "
            f"probabilities stay near their shares of the rows.{others} Try tune, scaling or more rows."
        )
        yield Notice(code="probabilities_flat", message=message)
