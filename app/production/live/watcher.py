"""Measures a model from its log. This blocks, so call it in a thread."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import Engine

from svmd.app.data.tables.labels import Label
from svmd.app.datasets.sources.rows import LabelledMatrix
from svmd.app.diagnostics.drift.detector import DriftDetector
from svmd.app.diagnostics.drift.schemas import Drift
from svmd.app.errors import Notice, ProblemError, listing
from svmd.app.models.log.entries import Answer
from svmd.app.models.parts import ModelParts
from svmd.app.production.live import cautions, store
from svmd.app.production.live.schemas import WINDOW_COLUMNS, Live, LiveFigures, LiveWindow
from svmd.app.production.live.scores import score_answers
from svmd.app.production.live.store import Span, Tally
from svmd.app.production.live.windows import MAX_WINDOWS, WindowLength, fitting_length, window_of
from svmd.app.settings import Settings

MAX_ROWS = 500_000  # of the log, in one reply
MIN_DRIFT_ROWS = 10  # however long the rows are


class Sizes(NamedTuple):
    """The limits on the samples of labelled answers, and of rows for drift."""

    answers: int
    drift_rows: int
    n_bytes: int  # of either


OVERALL = Sizes(answers=50_000, drift_rows=5000, n_bytes=16 << 20)
IN_WINDOW = Sizes(answers=5000, drift_rows=500, n_bytes=1 << 20)


class LogWatcher:
    """A loader for the model cache. Safe to share between threads."""

    def __init__(self, parts: ModelParts, settings: Settings) -> None:
        self.model, self._settings = parts.model, settings
        self._detector = DriftDetector(parts, settings)
        self.nbytes = self._detector.nbytes

    def live(
        self, engine: Engine, since: datetime | None, until: datetime | None, length: WindowLength | None
    ) -> Live:
        model, asked = self.model, Span(self.model.id, since, until)
        with engine.connect() as connection:
            span = store.narrowed(connection, asked, MAX_ROWS)
            ends = store.ends(connection, span)
            is_cut = span != asked and store.ends(connection, asked._replace(until=span.since))
            versions = [] if ends or not model.name else store.logged_versions(connection, model.name)
        overall = self._figures(engine, span, OVERALL)
        length = length or (fitting_length(*ends) if ends else "day")
        windows, more = self._windows(engine, span, length, overall)
        if is_cut:
            message = (
                f"These figures are of the newest {overall.n_predictions:,} rows. For earlier ones, send "
                f"until={_written(span.since)}."
            )
            overall.warnings.append(Notice(code="log_cut", message=message))
        if more:
            message = (
                f"Only the newest {MAX_WINDOWS} windows are listed. For earlier ones, send a longer window, "
                f"or until={_written(windows[0].start)}."
            )
            overall.warnings.append(Notice(code="log_cut", message=message))
        if others := [f"{model.name}@{version}" for version in versions if version != model.version]:
            message = (
                f"These figures are of {model.name}@{model.version}. Rows were logged by {listing(others)}."
            )
            overall.warnings.append(Notice(code="other_versions_logged", message=message))
        return Live(**dict(overall), model_id=model.id, training=model.scores, window=length, windows=windows)

    def drift(self, engine: Engine, span: Span, tally: Tally, sizes: Sizes) -> Drift | None:
        if not (tally.n_predictions and self._detector.has_reference):
            return None
        fitting = max(sizes.n_bytes * tally.n_predictions // tally.n_bytes, MIN_DRIFT_ROWS)
        with engine.connect() as connection:
            rows = store.sample_rows(connection, span, min(sizes.drift_rows, fitting), tally.n_predictions)
        if not rows:  # they have just been erased
            return None
        names = self.model.features
        if (X := rows.matrix()) is not None:
            return self._detector.compare(LabelledMatrix(X, [], names, np.ones(len(X))))
        return self._detector.compare(rows.table(names, self._settings))

    def _windows(
        self, engine: Engine, span: Span, length: WindowLength, overall: LiveFigures
    ) -> tuple[list[LiveWindow], bool]:
        """The newest windows that have rows, oldest first, and whether there are earlier ones."""
        windows: list[LiveWindow] = []
        while True:
            with engine.connect() as connection:
                ends = store.ends(connection, span)
            if ends is None or len(windows) == MAX_WINDOWS:
                return windows[::-1], ends is not None
            start, end = window_of(ends[1], length)
            own = span._replace(since=max(start, ends[0]), until=min(end, span.until or end))
            is_only = not windows and start <= ends[0]
            figures = overall if is_only else self._figures(engine, own, IN_WINDOW)
            if drift := figures.drift:
                drift = drift.model_copy(update={"columns": drift.columns[:WINDOW_COLUMNS]})
            windows.append(LiveWindow(**dict(figures) | {"drift": drift}, start=start, end=end))
            span = span._replace(until=start)

    def _figures(self, engine: Engine, span: Span, sizes: Sizes) -> LiveFigures:
        model = self.model
        n_probabilities = len(model.classes or ()) if model.parameters.probability else 0
        size = min(sizes.answers, sizes.n_bytes // (8 * n_probabilities + 1))
        with engine.connect() as connection:
            n_predictions, n_labelled, _ = tally = store.tally(connection, span)
            answers, labels, others = list[Answer](), list[Label](), list[Answer]()
            if n_labelled:
                answers, labels = store.sample_labelled(connection, span, size, n_labelled)
            if 0 < n_labelled < n_predictions:
                others = store.sample_unlabelled(connection, span, size, n_predictions - n_labelled)
        metrics, baseline, warnings = dict[str, float](), dict[str, float](), list[Notice]()
        if answers:
            metrics, baseline, _ = scores = score_answers(model, answers, labels)
            warnings = [
                *cautions.score_fell(model, scores),
                *cautions.too_few(model, scores),
                *cautions.partly_labelled(n_labelled, n_predictions),
                *cautions.biased(model, answers, others),
                *cautions.unknown_labels(model, scores),
            ]
        try:
            drift = self.drift(engine, span, tally, sizes)
        except ProblemError as error:  # rows from different requests may not be readable as one table
            drift = None
            message = f"The drift of these rows could not be measured. {error.problem.detail}"
            warnings.append(Notice(code="drift_unknown", message=message))
        return LiveFigures(
            n_predictions=n_predictions,
            n_labelled=n_labelled,
            n_scored=len(answers),
            metrics=metrics,
            baseline=baseline,
            drift=drift,
            warnings=warnings,
        )


def _written(moment: datetime | None) -> str:
    """Without the + of an offset, which a query would read as a space."""
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}Z"
