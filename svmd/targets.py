"""From a caller's y and weights to the numbers that the solver takes.

A few errors begin with scikit-learn's words, by which scripts recognise them.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, column_or_1d, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmd.parameters import is_among
from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Targets:
    classes: NDArray[Any]  # sorted labels
    class_weights: Floats
    y: Indices  # (rows,): positions in `classes`
    row_weights: Floats

    @property
    def weights(self) -> Floats:
        """Each row's weight times its class's."""
        return self.row_weights * self.class_weights[self.y]


def encode_targets(
    given: ArrayLike,
    n_rows: int,
    sample_weight: ArrayLike | None,
    class_weight: Any,
    *,
    balance_weights: bool = False,
) -> Targets:
    """With `balance_weights`, "balanced" evens out the classes' total weights rather than their rows."""
    labels = _column(given, n_rows)
    if labels.dtype.kind not in "biuU":  # the checks are slow, and these types always pass them
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    classes, y = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("The number of classes has to be greater than one; got 1 class.")
    weights, class_weights = row_weights(sample_weight, n_rows), np.ones(len(classes))
    totals = np.bincount(y, weights)
    if balance_weights and is_among(class_weight, "balanced"):
        np.divide(totals[totals > 0].mean(), totals, out=class_weights, where=totals > 0)
    elif class_weight is not None:
        class_weights = compute_class_weight(class_weight, classes=classes, y=labels)
    if len(bad := class_weights[~(np.isfinite(class_weights) & (class_weights >= 0))]):
        raise ValueError(f"class_weight holds {bad[0]}. Every weight must be finite and not negative.")

    # Bagging draws rows through their weights, so it can leave a rare class with none.
    weighted = totals * class_weights > 0
    if not weighted.all():
        finding = f"Every weight is zero in the classes {classes[~weighted].tolist()}"
        if weighted.sum() < 2:
            raise ValueError(
                "Invalid input - all samples with positive weights belong to the same class. "
                f"{finding}, and training needs two classes."
            )
        warnings.warn(f"{finding}, so the model leaves them out.", stacklevel=3)
        # Rows of zero weight have no effect, so they join another class and every row keeps its number.
        weights, y = weights * weighted[y], np.maximum(np.cumsum(weighted) - 1, 0)[y]
    return Targets(classes[weighted], class_weights[weighted], y, weights)


def real_targets(given: ArrayLike, n_rows: int) -> Floats:
    """For regression."""
    column = _column(given, n_rows)
    try:
        targets = column.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"For regression, y must hold numbers: {error}.") from None
    assert_all_finite(targets, input_name="y")
    return targets


def row_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Of shape (rows,). A negative weight becomes 0, which drops its row as LIBSVM does."""
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=float)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"X has {n_rows} rows, but the shape of sample_weight is {weights.shape}.")
    if len(bad := weights[~np.isfinite(weights)]):
        raise ValueError(f"sample_weight holds {bad[0]}. Every weight must be finite.")
    if not (weights > 0).any():
        raise ValueError(
            "Invalid input - all samples have zero or negative weights. "
            "Give some rows a positive sample_weight."
        )
    return np.full(n_rows, weights.clip(min=0))


def _column(given: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    if given is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    column: NDArray[Any] = column_or_1d(given, warn=True)
    if len(column) != n_rows:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(column)}.")
    return column
