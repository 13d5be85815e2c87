"""The metrics, in Prometheus's text format."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from svmd.app.http.problems import problems
from svmd.app.http.state import Database
from svmd.app.monitoring.deployment import deployment_metrics
from svmd.app.monitoring.drift import Gauges
from svmd.app.monitoring.predictions import prediction_metrics

DATABASE_SECONDS = 3  # well within Prometheus's default scrape timeout of 10 s

router = APIRouter(tags=["health"])


@dataclass
class _Scrape:
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return [*REGISTRY.collect(), *prediction_metrics(), *self.metrics]


@router.get(
    "/metrics",
    operation_id="get_metrics",
    summary="Get the metrics, for Prometheus",
    response_class=Response,
    responses={
        200: {"content": {"text/plain": {"schema": {"type": "string"}}}},
        **problems(),
    },
)
async def get_metrics(engine: Database, gauges: Gauges) -> Response:
    stored, drift = await asyncio.gather(_from_database(engine), gauges.metrics())
    up = GaugeMetricFamily("svmd_database_up", "Whether the database answered this scrape.", bool(stored))
    text = await asyncio.to_thread(generate_latest, _Scrape([up, *stored, *drift]))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _from_database(engine: Engine) -> list[Metric]:
    """Empty while the database is down, so that the other metrics are still served."""

    def read() -> list[Metric]:
        with engine.connect() as connection:
            return deployment_metrics(connection)

    try:
        return await asyncio.wait_for(asyncio.to_thread(read), DATABASE_SECONDS)
    except (SQLAlchemyError, TimeoutError):
        return []
