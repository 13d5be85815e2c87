"""The benchmark problems: public data sets, their preparation and their parameters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_files
from sklearn.preprocessing import StandardScaler

from svmd.solver.matrices import Matrix

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "bench"

Labels = NDArray[Any]


@dataclass(frozen=True)
class Split:
    """Training and test rows, with classes numbered from 0."""

    X: Matrix
    y: Labels
    X_test: Matrix
    y_test: Labels


@dataclass(frozen=True)
class Problem:
    """One data set with the parameters of its fit. `relabel` turns its classes into the task's."""

    name: str
    group: str
    file: str
    C: float
    kernel: Literal["linear", "rbf"] = "rbf"
    gamma: float | Literal["scale"] = "scale"
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    rows: int | None = None
    standardise: bool = False
    divisor: float = 1.0
    relabel: Callable[[Labels], Labels] = np.asarray

    def load(self, folder: Path) -> Split:
        path = folder / self.file
        split = self._read_dense(path) if path.suffix == ".npz" else _read_sparse(path)
        classes, y = np.unique(self.relabel(split.y), return_inverse=True)
        return replace(split, y=y, y_test=np.searchsorted(classes, self.relabel(split.y_test)))

    def _read_dense(self, path: Path) -> Split:
        with np.load(path) as file:
            X = np.ascontiguousarray(file["X_train"][: self.rows], dtype=float) / self.divisor
            X_test = np.ascontiguousarray(file["X_test"], dtype=float) / self.divisor
            y, y_test = file["y_train"][: self.rows], file["y_test"]
        if self.standardise:
            scaler = StandardScaler().fit(X)
            X, X_test = scaler.transform(X), scaler.transform(X_test)
        return Split(X, y, X_test, y_test)


def _read_sparse(path: Path) -> Split:
    test_path = path.with_name(path.name.replace(".train.", ".test."))
    X, y, X_test, y_test = load_svmlight_files([path, test_path])
    return Split(_with_narrow_indices(X), y, _with_narrow_indices(X_test), y_test)


def _with_narrow_indices(X: Any) -> Matrix:
    """LIBSVM takes only 32-bit indices."""
    parts = X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return csr_array(parts, shape=X.shape)


# Named functions, not lambdas: a problem is pickled on its way to the measuring process.
def _is_class_two(y: Labels) -> Labels:
    return np.asarray(y == 2)


def _is_odd(y: Labels) -> Labels:
    return np.asarray(y % 2 == 1)


COVTYPE = Problem(
    "covtype", "large", "covtype.npz", C=10, rows=50_000, standardise=True, relabel=_is_class_two
)
_LINEAR_COVTYPE = replace(COVTYPE, group="linear", kernel="linear", C=1, rows=None)

PROBLEMS = [
    Problem("magic", "large", "magic.npz", C=10, standardise=True),
    Problem("a9a", "large", "a9a.npz", C=1),
    Problem("ijcnn1", "large", "ijcnn1.npz", C=32, gamma=2),
    Problem("w8a", "large", "w8a.npz", C=10, gamma=0.05),
    COVTYPE,
    Problem("fashion-mnist", "large", "fashion-mnist.npz", C=10, rows=15_000, divisor=255, relabel=_is_odd),
    Problem("svmguide1", "small", "svmguide1.npz", C=2, standardise=True),
    Problem("spambase", "small", "spambase.npz", C=10, standardise=True),
    Problem("letter", "classes", "letter.npz", C=10, gamma=1 / 16, standardise=True),
    Problem("usps", "classes", "usps.npz", C=10),
    Problem("sector", "sparse", "sector.train.libsvm.gz", C=10, kernel="linear"),
    replace(_LINEAR_COVTYPE, name="covtype-hinge"),
    replace(_LINEAR_COVTYPE, name="covtype-squared-hinge", loss="squared_hinge"),
]
GROUPS = list(dict.fromkeys(problem.group for problem in PROBLEMS))
