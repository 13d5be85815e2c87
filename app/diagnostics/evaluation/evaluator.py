"""Scores a stored model on labelled rows. This blocks, so call it in a thread."""

import numpy as np
from sqlalchemy import Connection, Engine

from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.preparation import load_preparation
from svmd.app.datasets.sources.rows import read_rows
from svmd.app.diagnostics.evaluation.labels import match_labels
from svmd.app.diagnostics.evaluation.overlap import TrainingSample, hash_rows, held_out_bound, reuse_warning
from svmd.app.diagnostics.evaluation.rows import prepare, split_labels
from svmd.app.diagnostics.evaluation.schemas import EvaluateFileRequest, EvaluateRequest, Evaluation
from svmd.app.diagnostics.evaluation.scores import margin_bands, probability_scores, referral
from svmd.app.errors import ProblemError
from svmd.app.http.validation import refuse_given
from svmd.app.learning.algorithms.interface import vote_on_part
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.metrics import METRICS, Predictions, defined
from svmd.app.learning.validation.scores import score
from svmd.app.models import store
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_margins, row_batches

Request = EvaluateRequest | EvaluateFileRequest


class Evaluator:
    def __init__(self, connection: Connection, model: Model, settings: Settings) -> None:
        preparation = store.read_part(connection, model.id, "preparation")
        predictor = store.read_predictor(connection, model.id)
        sample = store.read_part(connection, model.id, "sample").arrays
        self._model, self._classes = model, model.classes or []
        self._preparation = load_preparation(preparation, settings.max_prepared_cells)
        self._predictor = ALGORITHMS[model.algorithm].load_predictor(predictor)
        self._calibration = store.read_calibration(connection, model)
        self._sample = TrainingSample(model.n_rows, sample["rows"], hash_rows(sample["X"]))
        self.nbytes = self._predictor.nbytes + preparation.nbytes

    def evaluate(self, request: Request, engine: Engine, settings: Settings) -> Evaluation:
        refuse_given(request, ["sample_weight"], "every row counts once in an evaluation")
        try:
            return self._evaluate(request, engine, settings)
        except ProblemError as error:
            # Records and datasets are read as tables, whose errors name the field `file`.
            if error.problem.field == "file" and isinstance(request, EvaluateRequest):
                given = (name for name in ("X", "records") if getattr(request, name) is not None)
                error.problem.field = next(given, "dataset_id")
            raise

    def _evaluate(self, request: Request, engine: Engine, settings: Settings) -> Evaluation:
        model = self._model
        rows = read_rows(request, engine, settings, [*model.features, *filter(None, [model.target])])
        sent, rows = split_labels(rows, request.target, model)
        matched = match_labels(sent, self._classes)
        by_name = isinstance(request, EvaluateRequest) and request.feature_names is not None
        # Unlabelled rows are prepared too, so that warnings and errors number the rows as sent.
        X, warnings = prepare(rows, self._preparation, by_name)
        del rows, sent
        labelled = np.flatnonzero(matched.y >= 0)
        y, classes = matched.y[labelled], [*self._classes, *matched.unknown]
        check_cells(len(y), len(y) * (len(self._classes) - 1), settings.max_prepared_cells)
        n_skipped, unknown, warnings = len(matched.y) - len(y), matched.unknown, matched.warnings + warnings
        del matched

        reuse = reuse_warning(self._sample, hash_rows(X)[labelled])
        winners, margins, true_margins, probabilities = self._predict(X, labelled, y)
        del X, labelled  # scoring needs their memory
        correct = winners == y
        return Evaluation(
            **dict(score(y, winners, classes)),
            **({} if probabilities is None else probability_scores(y, probabilities)),
            model_id=model.id,
            classes=classes,
            unknown_labels=unknown,
            n_skipped=n_skipped,
            auc=defined(METRICS["auc"].score(Predictions(y, winners, len(self._classes), true_margins))),
            bounds=[held_out_bound(int(np.count_nonzero(~correct)), len(y), request.delta, reuse)],
            referral=referral(margins, correct),
            margin_bands=margin_bands(margins, correct),
            warnings=[*filter(None, [reuse]), *warnings],
        )

    def _predict(self, X: Matrix, rows: Indices, y: Indices) -> tuple[Indices, Floats, Floats, Floats | None]:
        """For `rows`: the predicted class, its margin, the true class's margins, and the probabilities."""
        count = len(self._classes)
        winners, margins = np.empty_like(y), np.empty(len(y))
        true_margins = np.empty((len(y), count - 1))
        probabilities = np.empty((len(y), count if self._calibration else 0))
        for part in row_batches(len(y), count):
            votes = vote_on_part(self._predictor, X, part if len(rows) == X.shape[0] else rows[part])
            winners[part] = votes.winners
            # The winner's least f against any class, which is negative if it lost a pair. It is raised to 0,
            # or to 1 unless /predict marks the row `inside_margin`.
            weakest = class_margins(votes.winners, votes.kept_values, count).min(axis=1)
            margins[part] = np.maximum(weakest, ~votes.inside_margin)
            # AUC ignores the rows of unknown labels, so any class will do for them.
            true_margins[part] = class_margins(y[part].clip(max=count - 1), votes.kept_values, count)
            if self._calibration:
                probabilities[part] = self._calibration.sigmoids.probabilities(votes.kept_values)
        return winners, margins, true_margins, probabilities if self._calibration else None
