"""Whether probabilities can be taken at their word."""

from typing import Any

import numpy as np

from svmd.app.diagnostics.evaluation.schemas import ReliabilityBin
from svmd.solver.matrices import Floats, Indices

BINS = 10


def probability_scores(y: Indices, probabilities: Floats) -> dict[str, Any]:
    """Those fields of an Evaluation. A `y` beyond the columns is a label that the model does not know."""
    n_classes = probabilities.shape[1]
    known = np.flatnonzero(y < n_classes)
    watched = np.ones_like(y) if n_classes == 2 else probabilities.argmax(axis=1)
    stated, happened = probabilities[np.arange(len(y)), watched], y == watched
    places = (stated * BINS).astype(int).clip(max=BINS - 1)
    sizes, expected, observed = (np.bincount(places, terms, BINS) for terms in (None, stated, happened))
    return {
        "log_loss": -np.log(probabilities[known, y[known]]).mean(),
        "calibration_error": np.abs(expected - observed).sum() / len(y),
        "reliability": [
            ReliabilityBin(
                lower=at / BINS,
                upper=(at + 1) / BINS,
                n_rows=size,
                mean_probability=expected[at] / size if size else None,
                frequency=observed[at] / size if size else None,
            )
            for at, size in enumerate(sizes.tolist())
        ],
    }
