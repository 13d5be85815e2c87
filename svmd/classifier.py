"""What SVC and NuSVC share: a machine for each pair of classes, their votes, and probabilities."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from svmd.evaluator import Evaluator
from svmd.kernel_input import TrainingInput
from svmd.kernel_svm import KernelSvm
from svmd.parameters import CLASSIFIER_RULES
from svmd.probability import fit_probabilities, wants_probability
from svmd.solver.control import Budget, Control
from svmd.solver.matrices import Floats
from svmd.solver.model import SvmFit
from svmd.solver.one_vs_one import Votes, class_pairs, row_batches, vote_scores
from svmd.targets import Targets, encode_targets


class KernelClassifier(ClassifierMixin, KernelSvm):  # type: ignore[misc]
    _rules = CLASSIFIER_RULES

    probability: bool
    class_weight: dict[Any, float] | Literal["balanced"] | None
    decision_function_shape: Literal["ovr", "ovo"]
    break_ties: bool
    random_state: int | np.random.RandomState | None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X has shape (rows, features), dense or sparse. `sample_weight` multiplies C row by row."""
        last = self._begin_fit()
        rows = self._accept(X)
        targets = encode_targets(y, self.shape_fit_[0], sample_weight, self.class_weight)
        given = self._training_input(rows)
        self._sigmoids = None
        with self._placed(given) as control:
            budget = Budget(control)
            result = self._solve(given, targets, budget.part(1), last)
            if wants_probability(self.probability):
                self._sigmoids = fit_probabilities(given.X, targets, result, budget, self.random_state)

        classes = self.classes_ = targets.classes
        self.class_weight_ = targets.class_weights
        self.n_iter_ = np.array([proof.iterations for proof in result.certificates])
        names = (f"{classes[first]} against {classes[later]}" for first, later in class_pairs(len(classes)))
        self._certify(self._keep(result, given), names)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row. A tie in votes goes to the earliest class, unless `break_ties` is set."""
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
        if self.break_ties and len(self.classes_) > 2:
            winners = self.decision_function(X).argmax(axis=1)
        else:
            winners = self._votes(X, keep_pairs=False).winners
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def decision_function(self, X: Any) -> Floats:
        """With two classes, shape (rows,) and positive for `classes_[1]`.

        With more, "ovr" gives (rows, classes), and "ovo" gives (rows, machines) for the pairs of classes
        (0, 1), (0, 2), …, (1, 2), …, positive for the earlier class.
        """
        values = self._votes(X, keep_pairs=True).kept_values
        if len(self.classes_) == 2:
            return values.ravel()
        if self.decision_function_shape == "ovo":
            return -values
        return vote_scores(values, len(self.classes_))

    @available_if(lambda self: wants_probability(self.probability))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Shape (rows, classes). `predict` follows the votes, so it may not give the most probable class."""
        predictor, rows = self._prepared(X)
        if self._sigmoids is None:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        parts = row_batches(rows.shape[0], len(self.classes_))
        values = (predictor.predict(rows[part], True, self._threads).kept_values for part in parts)
        return np.vstack([self._sigmoids.probabilities(each) for each in values])

    @available_if(lambda self: wants_probability(self.probability))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, which is always finite."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def probA_(self) -> Floats:
        """Each machine's slope in LIBSVM's sigmoid. Empty without probabilities."""
        check_is_fitted(self)
        return -self._sigmoids.slopes if self._sigmoids else np.empty(0)

    @property
    def probB_(self) -> Floats:
        """Each machine's offset in LIBSVM's sigmoid. Empty without probabilities."""
        check_is_fitted(self)
        return self._sigmoids.offsets.copy() if self._sigmoids else np.empty(0)

    def _solve(
        self, given: TrainingInput, targets: Targets, control: Control, last: Evaluator | None
    ) -> SvmFit:
        raise NotImplementedError

    def _votes(self, X: Any, *, keep_pairs: bool) -> Votes:
        predictor, rows = self._prepared(X)
        votes: Votes = predictor.predict(rows, keep_pairs, self._threads)
        return votes
