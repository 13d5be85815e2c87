"""A training job: prepare the rows, fit them, and put the model in its stored form."""

import time
from dataclasses import replace

import numpy as np

from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.data.tables.labels import label_text
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Fitted
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.calibration.fitting import fit_calibration
from svmd.app.learning.validation.folds import default_folds
from svmd.app.learning.validation.held_out import held_out_margins
from svmd.app.models.format import NewModel, Part, predictor_parts, sample_part
from svmd.app.models.schemas import ModelSummary, Parameters
from svmd.app.training.cross_validation import predict_folds, validate
from svmd.app.training.findings import common_findings
from svmd.app.training.input import TrainingInput
from svmd.app.training.tuning import PROGRESS_SHARE, tune
from svmd.solver.control import Budget, Control
from svmd.solver.matrices import Matrix

KIND = "train"


def train(payload: Bundle, control: Control) -> NewModel:
    data = TrainingInput.from_bundle(payload)
    options, examples = data.options, data.examples
    budget = Budget(replace(control, time_limit=options["time_limit"]))
    preparation = fit_preparation(examples, options["scale"], data.max_prepared_cells)
    X = preparation.transform(examples)
    tuned = tune(data, X, budget)
    data, options = tuned.data, tuned.data.options
    wanted = options["folds"] or (default_folds(examples) if options["probability"] else 0)
    predictions = tuned.predictions
    unfitted = wanted - len(predictions)
    share = (1 - PROGRESS_SHARE if tuned.tuning else 1) / (unfitted + 1)

    # Fit the model before the folds, so that running out of time loses scores and not the model.
    started = time.perf_counter()
    fitted = ALGORITHMS[options["algorithm"]].fit(X, examples.y, data.weights, options, budget.part(share))
    summary = _summarise(data, preparation, fitted, time.perf_counter() - started)
    summary.tuning = tuned.tuning
    summary.warnings += tuned.warnings
    if unfitted and not budget.spent:
        predictions = predict_folds(data, wanted, predictions, budget.part(share * unfitted))
    if options["folds"]:
        summary.validation, notices = validate(data, wanted, predictions)
        summary.warnings += notices

    findings = [finding.model_dump() for finding in _findings(data, preparation, X, fitted, summary)]
    parts: dict[Part, Bundle] = {
        "preparation": preparation.to_bundle(),
        **predictor_parts(fitted.predictor),
        "diagnostics": Bundle(
            fitted.diagnostics.facts | {"findings": findings},
            fitted.diagnostics.arrays | {"row_numbers": examples.row_numbers},
        ),
        "sample": sample_part(X, examples.y, options["seed"]),
    }
    if options["probability"]:
        held_out = held_out_margins(predictions, examples)
        calibration, notices = fit_calibration(examples, data.class_weights, held_out, fitted.margins)
        parts["calibration"] = calibration.to_bundle()
        summary.warnings += notices
    return NewModel(options["name"], summary, {part: bundle.to_bytes() for part, bundle in parts.items()})


def _findings(
    data: TrainingInput, preparation: Preparation, X: Matrix, fitted: Fitted, summary: ModelSummary
) -> list[Finding]:
    examples, validation = data.examples, summary.validation
    rows = TrainingRows(
        X=X,
        y=examples.y,
        counted=data.weights > 0,
        row_numbers=examples.row_numbers,
        classes=examples.classes,
        features=preparation.features,
        scaled=preparation.scale != "none",
        held_out_accuracy=validation.accuracy if validation else None,
    )
    findings = ALGORITHMS[summary.algorithm].findings(fitted, rows)
    findings += common_findings(fitted, rows, validation)
    return sorted(findings, key=lambda finding: finding.severity != "alarm")


def _summarise(
    data: TrainingInput, preparation: Preparation, fitted: Fitted, fit_seconds: float
) -> ModelSummary:
    options, examples = data.options, data.examples
    class_weight = dict(zip(map(label_text, examples.classes), data.class_weights.tolist(), strict=True))
    return ModelSummary(
        task="classification",
        algorithm=options["algorithm"],
        classes=examples.classes,
        target=examples.target,
        features=list(examples.features),
        columns=examples.decisions or None,
        parameters=Parameters(
            **fitted.parameters,
            class_weight=class_weight if options["class_weight"] else None,
            scale=preparation.scale,
            probability=options["probability"],
            time_limit=options["time_limit"],
            seed=options["seed"],
        ),
        n_rows=len(examples.y),
        n_support=fitted.n_support,
        training_accuracy=float(np.mean(fitted.winners == examples.y)),
        converged=fitted.converged,
        fit_seconds=fit_seconds,
        validation=None,
        data_hash=examples.data_hash(),
        warnings=[*examples.warnings, *preparation.training_warnings(examples), *fitted.warnings],
    )
