"""A training job: prepare the rows, fit them, and put the model in its stored form."""

import time
from dataclasses import replace

import numpy as np

from app.algorithms.interface import Fitted
from app.algorithms.registry import ALGORITHMS
from app.models.format import NewModel, Part
from app.models.schemas import ModelSummary, Parameters
from app.storage.bundles import Bundle
from app.tables.labels import label_text
from app.tables.preparation import Preparation, Scale
from app.training.input import TrainingInput
from solver.control import Control
from solver.matrices import Indices, Matrix, entries_per_row

KIND = "train"
SAMPLE_ROWS = 1000
SAMPLE_ENTRIES = 1 << 19


def train(payload: Bundle, control: Control) -> NewModel:
    data = TrainingInput.from_bundle(payload)
    options = data.options
    scale: Scale = "none" if options["scale"] == "auto" else options["scale"]
    preparation = Preparation.fit(data.X, data.features, scale, data.sample_weights)
    X = preparation.apply(data.X)
    with np.errstate(over="ignore"):  # the solver refuses an infinite weight
        weights = data.sample_weights * data.class_weights[data.y]

    started = time.perf_counter()
    control = replace(control, time_limit=options["time_limit"])
    fitted = ALGORITHMS[options["algorithm"]].fit(X, data.y, weights, options, control)
    fit_seconds = time.perf_counter() - started

    parts: dict[Part, Bundle] = {
        "preparation": preparation.to_bundle(),
        "predictor": fitted.predictor,
        "diagnostics": fitted.diagnostics,
        "sample": _sample(X, data.y, options["seed"]),
    }
    summary = _summarise(data, preparation, fitted, fit_seconds)
    return NewModel(options["name"], summary, {part: bundle.to_bytes() for part, bundle in parts.items()})


def _sample(X: Matrix, y: Indices, seed: int) -> Bundle:
    count = min(len(y), SAMPLE_ROWS, max(int(SAMPLE_ENTRIES / max(entries_per_row(X), 1)), 1))
    rows = np.sort(np.random.default_rng(seed).choice(len(y), count, replace=False))
    return Bundle(arrays={"rows": rows, "X": X[rows], "y": y[rows]})


def _summarise(
    data: TrainingInput, preparation: Preparation, fitted: Fitted, fit_seconds: float
) -> ModelSummary:
    options = data.options
    class_weight = dict(zip(map(label_text, data.classes), data.class_weights.tolist(), strict=True))
    return ModelSummary(
        task="classification",
        algorithm=options["algorithm"],
        classes=data.classes,
        features=data.features,
        parameters=Parameters(
            **fitted.parameters,
            class_weight=class_weight if options["class_weight"] else None,
            scale=preparation.scale,
            time_limit=options["time_limit"],
            seed=options["seed"],
        ),
        n_rows=len(data.y),
        n_support=fitted.n_support,
        training_accuracy=float(np.mean(fitted.winners == data.y)),
        converged=fitted.converged,
        fit_seconds=fit_seconds,
        data_hash=data.data_hash(),
        warnings=fitted.warnings,
    )
