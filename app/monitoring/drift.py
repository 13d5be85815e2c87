"""The drift of each model's recent logged rows. It comes from the database, so every replica has the same.

A scrape gives the last measurement. If the log has changed, it also starts the next, and waits a little.
"""

import asyncio
import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from time import monotonic
from typing import Annotated, NamedTuple

from prometheus_client.core import GaugeMetricFamily, Metric
from sqlalchemy import Engine

from svmd.app.db.database import now
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.diagnostics.drift.schemas import Drift
from svmd.app.errors import ProblemError
from svmd.app.http.state import from_state
from svmd.app.models.cache import ModelCache
from svmd.app.models.log.buffer import PredictionLog
from svmd.app.monitoring.predictions import LABELS
from svmd.app.prediction.counters import ModelLabels, series_labels
from svmd.app.production.live import store
from svmd.app.production.live.watcher import OVERALL, LogWatcher

RECENT = timedelta(hours=24)  # a whole day, so that the time of day is no drift
STEP = timedelta(minutes=10)  # how often an idle model is measured again
MAX_ROWS = 200_000
SIZES = OVERALL._replace(drift_rows=2000)
MAX_MODELS, MAX_COLUMNS = 20, 10  # these bound the number of Prometheus series
WAIT_SECONDS = 1
REST = 20  # times as long as a measurement took, so that measuring takes at most 5% of a core

logger = logging.getLogger(__name__)


class Measured(NamedTuple):
    activity: store.Activity
    since: datetime
    model: ModelLabels
    drift: Drift | None


class DriftGauges:
    """Use it only on the event loop."""

    def __init__(self, engine: Engine, cache: ModelCache, log: PredictionLog) -> None:
        self._engine, self._cache, self._log = engine, cache, log
        self._measured: dict[str, Measured] = {}
        self._task: asyncio.Task[None] | None = None
        self._rest_until = 0.0

    async def metrics(self) -> list[Metric]:
        if (self._task is None or self._task.done()) and monotonic() >= self._rest_until:
            self._task = asyncio.create_task(self._refresh())
            await asyncio.wait([self._task], timeout=WAIT_SECONDS)
        return list(_gauges([(each.model, each.drift) for each in self._measured.values() if each.drift]))

    async def _refresh(self) -> None:
        try:
            await self._log.catch_up()
            since, active = await asyncio.to_thread(self._find_active)
        except DATABASE_FAILURES:
            self._measured = {}
            return
        known = self._measured
        self._measured = {each.model_id: known[each.model_id] for each in active if each.model_id in known}
        started = monotonic()
        for activity in active:
            last = self._measured.get(activity.model_id)
            if last is None or last.activity != activity or last.since + STEP < since:
                await self._update(activity, since)
        self._rest_until = monotonic() + REST * (monotonic() - started)

    def _find_active(self) -> tuple[datetime, list[store.Activity]]:
        with self._engine.connect() as connection:
            since = now(connection) - RECENT
            return since, store.active_models(connection, since, MAX_MODELS)

    async def _update(self, activity: store.Activity, since: datetime) -> None:
        """A model that cannot be measured has no series, and the others go on."""
        try:
            watcher = await self._cache.get(activity.model_id, LogWatcher)
            drift = await asyncio.to_thread(self._measure, watcher, since)
            self._measured[activity.model_id] = Measured(
                activity, since, ModelLabels.of(watcher.model), drift
            )
        except Exception as error:
            self._measured.pop(activity.model_id, None)
            if not isinstance(error, (ProblemError, *DATABASE_FAILURES)):
                logger.exception("The drift of the model %s could not be measured.", activity.model_id)

    def _measure(self, watcher: LogWatcher, since: datetime) -> Drift | None:
        with self._engine.connect() as connection:
            span = store.narrowed(connection, store.Span(watcher.model.id, since, None), MAX_ROWS)
            tally = store.tally(connection, span)
        return watcher.drift(self._engine, span, tally, SIZES)


Gauges = Annotated[DriftGauges, from_state("drift_gauges")]


def _gauges(drifts: list[tuple[ModelLabels, Drift]]) -> Iterator[Metric]:
    def gauge(name: str, meaning: str, *more_labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(name, meaning, labels=(*LABELS, *more_labels))

    drifted = gauge(
        "svmd_drifted",
        f"1 if the last 24 hours' logged rows have drifted, for the {MAX_MODELS} models that logged last.",
    )
    rows = gauge("svmd_drift_rows", "The logged rows on which the drift was measured.")
    columns = gauge(
        "svmd_drift_distance", f"How far each of the worst {MAX_COLUMNS} columns has moved.", "column"
    )
    predictions = gauge("svmd_prediction_drift_distance", "How far the predictions have moved.")
    for model, drift in drifts:
        labels, worst = model[: len(LABELS)], drift.columns[:MAX_COLUMNS]
        drifted.add_metric(labels, drift.drifted)
        rows.add_metric(labels, drift.n_rows)
        for name, column in zip(series_labels([column.name for column in worst]), worst, strict=True):
            columns.add_metric([*labels, name], column.distance)
        if drift.predictions:
            predictions.add_metric(labels, drift.predictions.distance)
    yield from (drifted, rows, columns, predictions)
