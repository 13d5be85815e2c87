"""The benchmark problems: public or made-up data, its preparation, and the parameters of its fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from svmd.solver.matrices import Matrix

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "bench"
LOSSES: tuple[Literal["hinge", "squared_hinge"], ...] = ("hinge", "squared_hinge")

Labels = NDArray[Any]


@dataclass(frozen=True)
class Split:
    """Training and test rows. Data with no test rows is scored on its training rows."""

    X: Matrix
    y: Labels
    X_test: Matrix
    y_test: Labels


@dataclass(frozen=True)
class Problem:
    """`source` is a file in the data folder, or makes the data. `relabel` makes the task's classes."""

    name: str
    group: str
    source: str | Callable[[], tuple[Matrix, Labels]]
    estimator: Literal["SVC", "NuSVC", "LinearSVC", "SVR", "OneClassSVM"] = "SVC"
    C: float = 1.0
    nu: float = 0.5
    kernel: Literal["linear", "rbf"] = "rbf"
    gamma: float | Literal["scale"] = "scale"
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    rows: int | None = None
    scaler: Any = None
    divisor: float = 1.0
    relabel: Callable[[Labels], Labels] = np.asarray
    peers: tuple[str, ...] = ("libsvm", "onedal")

    def missing_from(self, folder: Path) -> str | None:
        """What to tell the user, if the folder lacks this problem's file."""
        if callable(self.source) or (folder / self.source).is_file():
            return None
        return f"{folder} has no {self.source}: give the folder of data sets as --data"

    def load(self, folder: Path) -> Split:
        """With classes numbered from 0, or a standardised target."""
        if callable(self.source):
            split = Split(*(self.source() * 2))
        else:
            path = folder / self.source
            split = {".npz": self._read_arrays, ".gz": _read_libsvm, ".tsv": _read_messages}[path.suffix](
                path
            )
        if self.scaler:
            scaler = self.scaler().fit(split.X)
            split = replace(split, X=scaler.transform(split.X), X_test=scaler.transform(split.X_test))
        if self.estimator == "SVR":
            mean, deviation = split.y.mean(), split.y.std()
            return replace(split, y=(split.y - mean) / deviation, y_test=(split.y_test - mean) / deviation)
        classes, y = np.unique(self.relabel(split.y), return_inverse=True)
        return replace(split, y=y, y_test=np.searchsorted(classes, self.relabel(split.y_test)))

    def _read_arrays(self, path: Path) -> Split:
        with np.load(path) as file:
            X = np.ascontiguousarray(file["X_train"][: self.rows], dtype=float) / self.divisor
            X_test = np.ascontiguousarray(file["X_test"], dtype=float) / self.divisor
            return Split(X, file["y_train"][: self.rows], X_test, file["y_test"])


def _read_libsvm(path: Path) -> Split:
    test_path = path.with_name(path.name.replace(".train.", ".test."))
    X, y, X_test, y_test = datasets.load_svmlight_files([path, test_path])
    return Split(_canonical(X), y, _canonical(X_test), y_test)


def _read_messages(path: Path) -> Split:
    labels, texts = zip(*(line.split("\t", 1) for line in path.read_text().strip().split("\n")), strict=True)
    X, y = _canonical(TfidfVectorizer().fit_transform(texts)), np.array(labels)
    return Split(X, y, X, y)


def _canonical(X: Any) -> Matrix:
    """With sorted 32-bit indices, which LIBSVM needs."""
    X.sort_indices()
    return csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape=X.shape)


# Named functions, not lambdas: a problem is pickled on its way to the measuring process.
def _made_up_text(rows: int = 100_000, words: int = 50_000, length: int = 60) -> tuple[Matrix, Labels]:
    """Words by Zipf's law, as tf-idf. The class is a linear rule with noise."""
    random, shares = np.random.default_rng(0), 1 / np.arange(1, words + 1)
    drawn = random.choice(words, rows * length, p=shares / shares.sum())
    counts = csr_array((np.ones(len(drawn)), drawn, np.arange(rows + 1) * length), (rows, words))
    counts.sum_duplicates()
    X = _canonical(TfidfTransformer().fit_transform(counts))
    f = X @ random.normal(size=words)
    return X, f + 0.3 * f.std() * random.normal(size=rows) > np.median(f)


def made_up_rows(rows: int, features: int = 20, seed: int = 0) -> tuple[Matrix, Labels]:
    """Gaussian rows. The class is a curved rule of the first five features, with noise."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, features))
    f = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + (X[:, 3] ** 2 - 1) / 2 + X[:, 4] / 2
    return X, (f + 0.5 * random.standard_normal(rows) > 0).astype(np.intp)


def _noise() -> tuple[Matrix, Labels]:
    return np.random.default_rng(0).normal(size=(100, 5000)), np.arange(100) % 2


def _is_class_two(y: Labels) -> Labels:
    return np.asarray(y == 2)


def _is_odd(y: Labels) -> Labels:
    return np.asarray(y % 2 == 1)


def _is_in_first_half(y: Labels) -> Labels:
    return np.asarray(y < 53)


COVTYPE = Problem(
    "covtype", "large", "covtype.npz", C=10, rows=50_000, scaler=StandardScaler, relabel=_is_class_two
)
_SECTOR = Problem(
    "sector", "sparse", "sector.train.libsvm.gz", C=10, kernel="linear", peers=("libsvm", "liblinear")
)
_TEXT = [
    Problem("sms", "text", "../files/sms.tsv"),
    Problem("sector-halves", "text", _SECTOR.source, relabel=_is_in_first_half),
    Problem("made-up-text", "text", _made_up_text),
]
_SMALL: dict[str, Callable[[], tuple[Matrix, Labels]]] = {
    name: partial(getattr(datasets, f"load_{name}"), return_X_y=True)
    for name in ("iris", "wine", "breast_cancer", "digits")
}
_SMALL_PEERS: dict[Literal["linear", "rbf"], tuple[str, ...]] = {
    "rbf": ("libsvm",),
    "linear": ("libsvm", "liblinear"),
}
_LINEAR: dict[str, Any] = {"kernel": "linear", "peers": ("liblinear",)}
_NU: dict[str, Any] = {"group": "nu", "peers": ("libsvm",)}
_MAGIC = Problem("magic", "large", "magic.npz", C=10, scaler=StandardScaler)

PROBLEMS = [
    _MAGIC,
    Problem("a9a", "large", "a9a.npz"),
    Problem("ijcnn1", "large", "ijcnn1.npz", C=32, gamma=2),
    Problem("w8a", "large", "w8a.npz", C=10, gamma=0.05),
    COVTYPE,
    Problem("fashion-mnist", "large", "fashion-mnist.npz", C=10, rows=15_000, divisor=255, relabel=_is_odd),
    replace(COVTYPE, name="covtype-200k", group="huge", rows=200_000, peers=()),
    replace(COVTYPE, name="covtype-gamma-32", group="huge", C=32, gamma=32, scaler=MinMaxScaler, peers=()),
    Problem("svmguide1", "medium", "svmguide1.npz", C=2, scaler=StandardScaler),
    Problem("spambase", "medium", "spambase.npz", C=10, scaler=StandardScaler),
    *(
        Problem(f"{name}-{kernel}", "small", source, kernel=kernel, scaler=StandardScaler, peers=peers)
        for name, source in (_SMALL | {"noise": _noise}).items()
        for kernel, peers in _SMALL_PEERS.items()
    ),
    Problem("letter", "classes", "letter.npz", C=10, gamma=1 / 16, scaler=StandardScaler),
    Problem("usps", "classes", "usps.npz", C=10),
    _SECTOR,
    *(replace(text, name=f"{text.name}-{loss}", loss=loss, **_LINEAR) for text in _TEXT for loss in LOSSES),
    *(
        replace(COVTYPE, name=f"covtype-{loss}", group="linear", C=1, rows=None, loss=loss, **_LINEAR)
        for loss in LOSSES
    ),
    *(
        Problem(name, "regression", f"{name}.npz", "SVR", C=10, scaler=StandardScaler)
        for name in ("california", "cpusmall", "kin8nm")
    ),
    replace(COVTYPE, name="one-class", estimator="OneClassSVM", nu=0.1, rows=40_000, **_NU),
    replace(_MAGIC, name="nu-magic", estimator="NuSVC", **_NU),
    replace(
        _SECTOR, name="sector-ovr", group="ovr", estimator="LinearSVC", C=1, loss="squared_hinge", **_LINEAR
    ),
]
NAMED = {problem.name: problem for problem in PROBLEMS}
GROUPS = list(dict.fromkeys(problem.group for problem in PROBLEMS))
