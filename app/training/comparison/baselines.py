"""The families that scikit-learn fits. They are scored but never served. Slow to import.

Most fits only serve to choose settings. Those get a fraction of the trees, rounds or epochs, with a learning
rate that is higher by as much.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import f_classif
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_array, has_fit_parameter
from threadpoolctl import ThreadpoolController

from svmd.app.training.comparison.family import Classifier, FitContext, Rows, Settings, ToProbabilities
from svmd.solver.matrices import Floats, Indices, Matrix, dense
from svmd.solver.threads import own_threads

MAX_DENSE_FEATURES = 500  # wider rows stay sparse, or are cut to the features with the highest F statistic
THREADED_ENTRIES = 1 << 20  # on a smaller matrix, BLAS and OpenMP threads cost more than they save
THREADED_TREE_ENTRIES = 1 << 14  # on a smaller one, a tree's time is mostly Python, which threads slow down
FOREST_TREES, BAGGED_TREES = 100, 50
# Boosting grows a tree for each class in each round, so many classes get fewer rounds.
BOOSTING_ROUNDS, MIN_BOOSTING_ROUNDS, MAX_BOOSTED_TREES = 100, 20, 1000
MAX_EPOCHS, MAX_ROWS_SEEN, NETWORK_LEARNING_RATE = 100, 200_000, 0.005
MIN_BATCHES, MAX_BATCH_ROWS = 4, 200  # in an epoch
SEARCH_DIVISOR = 3  # of the trees, rounds or epochs, while settings are searched


@dataclass(frozen=True)
class Baseline:
    candidates: Callable[[Matrix], list[Settings]]
    train: Callable[[Rows, Settings, FitContext], Any]
    selects_features: bool = False  # it needs dense rows, or is too slow on wide ones

    def fit(self, rows: Rows, settings: Settings, context: FitContext) -> Classifier:
        with _limit_threads(rows.X, context):
            columns = _select_features(rows) if self.selects_features else None
            weights = rows.weights / rows.weights.max()
            adapted = Rows(_adapt(rows.X, columns), rows.y, weights / weights.mean())
            model = self.train(adapted, settings, context)

        def classify(X: Matrix) -> tuple[Indices, Floats]:
            with _limit_threads(rows.X, context):
                probabilities = model.predict_proba(_adapt(X, columns)).astype(float)
            return probabilities.argmax(axis=1), probabilities

        return classify

    def calibrate(self, held_y: Indices, held_values: Floats) -> ToProbabilities:
        return lambda probabilities: probabilities


@contextmanager
def _limit_threads(X: Matrix, context: FitContext) -> Iterator[None]:
    """Keeps to the job's share of the cores, and silences warnings, as of a network not converging."""
    threads = context.threads() if X.size >= THREADED_ENTRIES else 1
    with (
        _thread_pools().limit(limits=threads),
        config_context(skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        yield


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _is_wide(X: Matrix) -> bool:
    return bool(X.shape[1] > MAX_DENSE_FEATURES)


def _select_features(rows: Rows) -> Indices | None:
    if not _is_wide(rows.X):
        return None
    f_values = np.nan_to_num(f_classif(rows.X, rows.y)[0])
    return np.sort(np.argsort(-f_values, kind="stable")[:MAX_DENSE_FEATURES])


def _adapt(X: Matrix, columns: Indices | None) -> Matrix:
    X = X if columns is None else X[:, columns]
    if isinstance(X, np.ndarray) or not _is_wide(X):
        return dense(X)
    # scikit-learn's trees need 32-bit indices.
    return csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def _fit(model: Any, rows: Rows) -> Any:
    weighted = np.ptp(rows.weights) > 0 and has_fit_parameter(model, "sample_weight")
    return model.fit(rows.X, rows.y, **({"sample_weight": rows.weights} if weighted else {}))


def _seed(context: FitContext) -> int:
    return context.seed % (1 << 32)


def _naive_bayes_candidates(X: Matrix) -> list[Settings]:
    if _is_wide(X) and not isinstance(X, np.ndarray):
        return [{"distribution": "bernoulli", "alpha": alpha} for alpha in (1.0, 0.3, 0.1, 0.01, 0.001)]
    gaussian = [{"distribution": "gaussian", "var_smoothing": share} for share in (1e-9, 1e-3, 0.1, 1.0)]
    return [*gaussian, {"distribution": "bernoulli", "alpha": 1.0}]


def _naive_bayes(rows: Rows, settings: Settings, _: FitContext) -> Any:
    if settings["distribution"] == "bernoulli":
        return _fit(BernoulliNB(alpha=settings["alpha"]), rows)
    return _fit(GaussianNB(var_smoothing=settings["var_smoothing"]), rows)


def _decision_tree(rows: Rows, settings: Settings, context: FitContext) -> Any:
    return _fit(DecisionTreeClassifier(random_state=_seed(context), **settings), rows)


def _nearest_neighbours(rows: Rows, settings: Settings, _: FitContext) -> Any:
    count = min(settings["n_neighbors"], len(rows.y))
    return _fit(KNeighborsClassifier(count, weights="distance", algorithm="brute"), rows)


def _forest_candidates(X: Matrix) -> list[Settings]:
    """Skips log2 where it is as many features as sqrt, since it would grow the same forests."""
    choices = [("sqrt", 1), ("sqrt", 3), ("sqrt", 10)]
    if math.isqrt(X.shape[1]) != max(int(math.log2(X.shape[1])), 1):
        choices += [("log2", 1), ("log2", 3)]
    return _grid("max_features min_samples_leaf", *choices, n_estimators=FOREST_TREES)(X)


class _Forest:
    """A random forest (Breiman, 2001) of scikit-learn's trees.

    `RandomForestClassifier` clones, seeds and dispatches each tree, which on a small table takes several
    times as long as growing it.
    """

    def __init__(self, rows: Rows, settings: Settings, context: FitContext) -> None:
        X = check_array(rows.X, accept_sparse="csc", dtype=np.float32)
        if isinstance(X, csc_array):
            X.sort_indices()
        shares, options = rows.weights / rows.weights.sum(), dict(settings)
        count = _steps(options.pop("n_estimators"), context)
        self._trees: list[Any] = [None] * count

        def grow(at: int) -> None:
            bits = np.random.PCG64([context.seed, at])
            draws = np.random.Generator(bits).multinomial(len(shares), shares).astype(float)
            tree = DecisionTreeClassifier(random_state=np.random.RandomState(bits), **options)
            self._trees[at] = tree.fit(X, rows.y, sample_weight=draws, check_input=False)

        with own_threads(context.threads) as threads:
            threads.each(grow, range(count), worthwhile=X.size >= THREADED_TREE_ENTRIES)

    def predict_proba(self, X: Matrix) -> Floats:
        X = check_array(X, accept_sparse="csr", dtype=np.float32)
        total = sum(tree.predict_proba(X, check_input=False) for tree in self._trees)
        return np.asarray(total / len(self._trees))


def _steps(count: int, context: FitContext) -> int:
    return math.ceil(count / SEARCH_DIVISOR) if context.searching else count


def _boosted_trees(rows: Rows, settings: Settings, context: FitContext) -> Any:
    trees_per_round = 1 if rows.n_classes == 2 else rows.n_classes
    rounds = max(min(BOOSTING_ROUNDS, MAX_BOOSTED_TREES // trees_per_round), MIN_BOOSTING_ROUNDS)
    steps = _steps(rounds, context)
    model = HistGradientBoostingClassifier(
        max_iter=steps,
        learning_rate=settings["learning_rate"] * (rounds / steps),
        max_leaf_nodes=settings["max_leaf_nodes"],
        min_samples_leaf=max(min(len(rows.y) // (10 * rows.n_classes), 20), 1),
        l2_regularization=1.0,  # without it, the steps of a rare class diverge
        early_stopping=False,
        random_state=_seed(context),
    )
    return _fit(model, rows)


def _neural_network(rows: Rows, settings: Settings, context: FitContext) -> Any:
    epochs = min(MAX_EPOCHS, MAX_ROWS_SEEN // len(rows.y))
    steps = _steps(epochs, context)
    model = MLPClassifier(
        hidden_layer_sizes=(settings["hidden_units"],),
        alpha=settings["alpha"],
        batch_size=max(min(len(rows.y) // MIN_BATCHES, MAX_BATCH_ROWS), 1),
        max_iter=steps,
        learning_rate_init=NETWORK_LEARNING_RATE * (epochs / steps),
        random_state=_seed(context),
    )
    return _fit(model, rows)


def _grid(names: str, *values: tuple[Any, ...], **fixed: Any) -> Callable[[Matrix], list[Settings]]:
    return lambda _: [dict(zip(names.split(), each, strict=True)) | fixed for each in values]


LEAF_SIZES = ((5,), (1,), (2,), (15,), (50,))

BASELINES = {
    "naive_bayes": Baseline(_naive_bayes_candidates, _naive_bayes),
    "decision_tree": Baseline(_grid("min_samples_leaf", *LEAF_SIZES), _decision_tree),
    "nearest_neighbours": Baseline(
        _grid("n_neighbors", (5,), (15,), (1,), (35,), (75,)), _nearest_neighbours
    ),
    "neural_network": Baseline(
        _grid("hidden_units alpha", (32, 0.01), (32, 1.0), (8, 0.1), (64, 0.1), (64, 1e-4)),
        _neural_network,
        selects_features=True,
    ),
    "boosted_trees": Baseline(
        _grid("max_leaf_nodes learning_rate", (31, 0.1), (8, 0.1), (4, 0.1), (16, 0.05), (16, 0.2)),
        _boosted_trees,
        selects_features=True,
    ),
    "random_forest": Baseline(_forest_candidates, _Forest),
    # A forest whose every split may use every feature is bagging.
    "bagged_trees": Baseline(
        _grid("min_samples_leaf", *LEAF_SIZES, n_estimators=BAGGED_TREES, max_features=None),
        _Forest,
        selects_features=True,
    ),
}
