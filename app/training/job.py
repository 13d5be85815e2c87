"""A training job: prepare the rows, fit them, and put the model in its stored form."""

import time
from dataclasses import replace

from svmd.app.data.columns.spill import is_large
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.data.features.profile import Profile
from svmd.app.data.tables.labels import label_text
from svmd.app.db.bundles import Bundle
from svmd.app.jobs.schemas import Announce
from svmd.app.learning.algorithms.findings import PreparedRows
from svmd.app.learning.algorithms.interface import FittedModel
from svmd.app.learning.tasks.interface import Conclusion, Training
from svmd.app.learning.tuning.schemas import NESTED
from svmd.app.learning.validation.advice import put_causes_first
from svmd.app.learning.validation.folds import default_folds, split_rows
from svmd.app.models.format import NewModel, Part, predictor_parts, sample_part
from svmd.app.models.schemas import ModelSummary, Parameters
from svmd.app.training.cross_validation import cut_short, predict_folds
from svmd.app.training.dependence.check import dependence_warnings
from svmd.app.training.forecast import forecast
from svmd.app.training.input import TrainingInput
from svmd.app.training.nested import predict_outer_folds
from svmd.app.training.tuning import PROGRESS_SHARE, tune
from svmd.solver.control import Budget, Control

KIND = "train"


def train(payload: Bundle, control: Control, announce: Announce) -> NewModel:
    return train_model(TrainingInput.from_bundle(payload), control, announce)


def train_model(data: TrainingInput, control: Control, announce: Announce) -> NewModel:
    """Needs no database. `data` comes from `accept`."""
    options, examples = data.options, data.examples
    budget = Budget(replace(control, time_limit=options["time_limit"]))
    preparation = fit_preparation(examples, options["scale"], data.max_prepared_cells)
    X = preparation.transform(examples)
    if expected := forecast(data, X, control):
        announce(expected)
    own_share = 1 / (1 + (options["outer_folds"] or 0))  # of the progress: each outer fold repeats the work
    own = Budget(budget.part(own_share))
    tuned = tune(data, X, own)
    data, options = tuned.data, tuned.data.options
    wanted = options["folds"] or (default_folds(examples) if data.task.needs_folds(options) else 0)
    splits = split_rows(examples, wanted, options["seed"]) if wanted else None
    n_folds, predictions = len(splits or ()), tuned.predictions
    unfitted = n_folds - len(predictions)
    share = (1 - PROGRESS_SHARE if tuned.tuning else 1) / (unfitted + 1)

    # Fit the model before the folds, so that running out of time loses scores and not the model.
    started = time.perf_counter()
    fitted = data.fit(X, examples.y, None, own.part(share))
    fit_seconds = time.perf_counter() - started
    # Each fold prepares its own rows. A large X is prepared again after them, and not held meanwhile.
    if frees_X := is_large(X.size) and (unfitted or options["outer_folds"]):
        del X
    if splits and unfitted:
        predictions = predict_folds(data, splits, predictions, own.part(share * unfitted))
    outer, outer_warnings = predict_outer_folds(data, budget.part(1 - own_share))
    if frees_X:
        X = preparation.transform(examples)

    scaled = preparation.scale != "none"
    rows = PreparedRows(X, data.weights > 0, examples.row_numbers, preparation.features, scaled)
    lacks_folds = len(predictions) < n_folds
    training = Training(options, examples, data.class_weights, rows, fitted, predictions, outer, lacks_folds)
    concluded = data.task.conclude(training)
    summary = _summarise(data, preparation, fitted, concluded, fit_seconds)
    summary.tuning, summary.computed_on = tuned.tuning, control.computed_on
    if summary.tuning and outer:
        summary.tuning.note = NESTED
    all_scored = concluded.scores and not lacks_folds
    dependence = dependence_warnings(data, preparation, X, budget) if all_scored else []
    unfinished = cut_short(len(predictions), n_folds if options["folds"] else 0) + outer_warnings
    warnings, findings = put_causes_first(
        summary.warnings + tuned.warnings + unfinished + concluded.warnings, concluded.findings
    )
    summary.warnings = dependence + warnings

    findings = sorted(findings, key=lambda finding: finding.severity != "alarm")
    parts: dict[Part, Bundle] = {
        "preparation": preparation.to_bundle(),
        **predictor_parts(concluded.predictor),
        "diagnostics": Bundle(
            concluded.diagnostics.facts | {"findings": [finding.model_dump() for finding in findings]},
            concluded.diagnostics.arrays | {"row_numbers": examples.row_numbers},
        ),
        "profile": Profile.of(preparation, examples, X, options["seed"]).to_bundle(),
        "sample": sample_part(X, examples.y, options["seed"]),
    }
    if concluded.calibration:
        parts["calibration"] = concluded.calibration.to_bundle()
    if concluded.held_out:
        parts["held_out"] = concluded.held_out.to_bundle()
    return NewModel.of(options["name"], summary, parts)


def _summarise(
    data: TrainingInput,
    preparation: Preparation,
    fitted: FittedModel,
    concluded: Conclusion,
    fit_seconds: float,
) -> ModelSummary:
    options, examples = data.options, data.examples
    class_weight = dict(zip(map(label_text, examples.classes), data.class_weights.tolist(), strict=False))
    return ModelSummary(
        task=options["task"],
        algorithm=options["algorithm"],
        classes=examples.classes or None,
        target=examples.target,
        features=list(examples.features),
        columns=examples.decisions or None,
        parameters=Parameters(
            **fitted.parameters,
            class_weight=class_weight if options["class_weight"] else None,
            **preparation.parameters,
            probability=options["probability"] if examples.classes else None,
            coverage=options["coverage"],
            folds=options["folds"] if data.task.needs_folds(options) else None,
            time_limit=options["time_limit"],
            seed=options["seed"],
        ),
        request=data.request,
        dataset_ids=data.dataset_ids,
        like=data.like,
        n_rows=len(examples.y),
        n_support=fitted.n_support,
        training_accuracy=concluded.training_accuracy,
        converged=fitted.converged,
        fit_seconds=fit_seconds,
        validation=concluded.validation,
        scores=concluded.scores,
        decision=concluded.decision,
        data_hash=examples.data_hash(),
        warnings=[*examples.warnings, *preparation.training_warnings(examples), *fitted.warnings],
    )
