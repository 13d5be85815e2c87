"""From labels and weights to the numbered classes that the solver takes."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Targets:
    classes: NDArray[Any]  # sorted labels
    class_weights: Floats
    y: Indices  # (rows,): positions in `classes`
    weights: Floats  # (rows,): the row's weight times its class's


def encode_targets(labels: NDArray[Any], sample_weight: ArrayLike | None, class_weight: Any) -> Targets:
    if labels.dtype.kind not in "biuU":  # the check is slow, and these types always pass it
        check_classification_targets(labels)
    classes, y = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("The number of classes has to be greater than one; got 1 class.")
    class_weights = np.ones(len(classes))
    if class_weight is not None:
        class_weights = compute_class_weight(class_weight, classes=classes, y=labels)
    _check_weights("class_weight", class_weights)
    weights = _row_weights(sample_weight, len(y)) * class_weights[y]

    # Bagging draws rows through their weights, so it can leave a rare class with none.
    weighted = np.bincount(y, weights) > 0
    if not weighted.all():
        finding = f"Every weight is zero in the classes {classes[~weighted].tolist()}"
        if weighted.sum() < 2:
            raise ValueError(f"{finding}. Training needs two classes with a positive weight.")
        warnings.warn(f"{finding}, so the model leaves them out.", stacklevel=3)
        # Rows of zero weight have no effect, so they join another class and every row keeps its number.
        y = np.maximum(np.cumsum(weighted) - 1, 0)[y]
    return Targets(classes[weighted], class_weights[weighted], y, weights)


def _row_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=float)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"X has {n_rows} rows, but the shape of sample_weight is {weights.shape}.")
    _check_weights("sample_weight", weights)
    return weights


def _check_weights(name: str, weights: Floats) -> None:
    bad = weights[~(np.isfinite(weights) & (weights >= 0))]
    if len(bad):
        raise ValueError(f"{name} holds {bad[0]}. Every weight must be finite and not negative.")
