"""Assembles the HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import metadata
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from sqlalchemy import Engine, create_engine
from starlette.types import ASGIApp

from svmd.app.background import repeating_on_loop
from svmd.app.console import routes as console
from svmd.app.console.playground import routes as playground
from svmd.app.datasets import examples
from svmd.app.datasets import routes as datasets
from svmd.app.diagnostics import routes as diagnostics
from svmd.app.http.access.document import declare_key
from svmd.app.http.access.guard import guarded
from svmd.app.http.admission import Admission
from svmd.app.http.helpers import IDLE_SECONDS
from svmd.app.http.openapi import refine_document
from svmd.app.http.problems import handle_errors
from svmd.app.http.shortcut import Shortcuts
from svmd.app.jobs import routes as jobs
from svmd.app.jobs.queue import JobQueue
from svmd.app.models import routes as models
from svmd.app.models.cache import POLL_SECONDS, ModelCache
from svmd.app.models.exchange import routes as exchange
from svmd.app.models.log.buffer import PredictionLog
from svmd.app.monitoring import health
from svmd.app.monitoring import routes as monitoring
from svmd.app.monitoring.drift import DriftGauges
from svmd.app.monitoring.requests import RequestMonitor
from svmd.app.prediction import routes as prediction
from svmd.app.prediction.serving import ServedModel
from svmd.app.prediction.v2 import routes as inference
from svmd.app.production.feedback import routes as feedback
from svmd.app.production.live import routes as live
from svmd.app.settings import Settings
from svmd.app.training import routes as training
from svmd.app.training.comparison import routes as comparison


def create_service(app: FastAPI, settings: Settings) -> ASGIApp:
    """Wraps the app from outside, because FastAPI's 500 handler bypasses middleware added to the app."""
    return RequestMonitor(guarded(with_shortcuts(app), settings))


def with_shortcuts(app: FastAPI) -> ASGIApp:
    return Shortcuts(app, [prediction.SHORTCUT, *inference.SHORTCUTS])


def create_app(settings: Settings, engine: Engine, queue: JobQueue) -> FastAPI:
    package = metadata("svmd")
    app = FastAPIOffline(
        title="svmd",
        summary=package["Summary"],
        version=package["Version"],
        redoc_url=None,
        lifespan=_lifespan,
    )
    # Set as real attributes. Starlette's State otherwise goes through __getattr__, which is slow.
    cache = ModelCache(engine, settings, ServedModel)
    log = PredictionLog(engine, settings)
    vars(app.state).update(
        settings=settings,
        engine=engine,
        queue=queue,
        models=cache,
        admission=Admission(settings),
        log=log,
        drift_gauges=DriftGauges(engine, cache, log),
    )
    for routes in (
        inference,
        training,
        comparison,
        prediction,
        datasets,
        examples,
        jobs,
        models,
        exchange,
        diagnostics,
        feedback,
        live,
        playground,
        health,
        monitoring,
        console,
    ):
        app.include_router(routes.router)
    handle_errors(app)
    refine_document(app, partial(declare_key, settings))
    return app


def describe_api() -> dict[str, Any]:
    """The OpenAPI document of a server with the default settings."""
    engine = create_engine("sqlite://")
    return create_app(Settings.model_construct(), engine, JobQueue(engine)).openapi()


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    helpers = app.state.admission.helpers
    async with (
        repeating_on_loop(app.state.models.poll, POLL_SECONDS),
        repeating_on_loop(helpers.stop_idle, IDLE_SECONDS / 10),
        app.state.log.running(),
    ):
        yield
    helpers.close()
