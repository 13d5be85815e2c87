"""Checks a whole model, and puts it in its stored form."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms.adaboost import AdaBoost
from svmd.app.learning.algorithms.logistic import Logistic
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.learning.tasks.anomaly import Anomaly
from svmd.app.learning.tasks.classification import Classification
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.tasks.regression import Regression
from svmd.app.models.exchange.checks.adaboost import check_adaboost
from svmd.app.models.exchange.checks.contents import BundleChecker, Layout, StrictSchema
from svmd.app.models.exchange.checks.decisions import check_decision, check_held_out
from svmd.app.models.exchange.checks.expansion import check_one_class, check_one_vs_rest, check_svr
from svmd.app.models.exchange.checks.preparation import check_preparation
from svmd.app.models.exchange.checks.profile import check_profile
from svmd.app.models.exchange.checks.request import check_request
from svmd.app.models.exchange.checks.summary import check_summary
from svmd.app.models.exchange.checks.svm import check_logistic, check_svm
from svmd.app.models.exchange.errors import ByteBudget, invalid_file, require
from svmd.app.models.format import SAMPLE_ROWS, NewModel, Part, predictor_parts
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings
from svmd.solver.errors import KernelOverflowError
from svmd.solver.matrices import Matrix

# By task, algorithm and multiclass. Each takes the predictor and the diagnostics, and returns the array `y`.
CHECKS: dict[tuple[str, str, str], Callable[[BundleChecker, BundleChecker, Layout], NDArray[Any]]] = {
    (Classification.name, Svm.name, "ovo"): check_svm,
    (Classification.name, Svm.name, "ovr"): check_one_vs_rest,
    (Classification.name, Logistic.name, "ovo"): check_logistic,
    (Classification.name, AdaBoost.name, "ovo"): check_adaboost,
    (Regression.name, Svm.name, "ovo"): check_svr,
    (Anomaly.name, Svm.name, "ovo"): check_one_class,
}
TRIAL_WORK = 10_000_000_000  # multiply-adds to spend on a trial prediction of the sample


class _Calibration(StrictSchema):
    n_classes: int
    class_weighted: bool
    iterated: bool = False


def checked_model(
    name: str | None, model: ModelSummary, bundles: dict[Part, Bundle], settings: Settings
) -> NewModel:
    check_summary(model, settings)
    if model.decision:
        check_decision(model.decision, model)
    form = model.task, model.algorithm, model.parameters.multiclass or "ovo"
    require(form in CHECKS, f"its multiclass is not one that {model.algorithm} has for {model.task}")
    parts = _checkers(model, bundles)
    preparation, sparse = check_preparation(parts["preparation"], model, settings)
    n_classes, width = len(model.classes or []), preparation.encoding.starts[-1]
    layout = Layout(model, n_classes, width, sparse, ByteBudget(settings.max_expanded_bytes))
    require(model.algorithm == "svm" or model.n_support is None, f"{model.algorithm} has no n_support")
    y = CHECKS[form](parts["predictor"], parts["diagnostics"], layout)
    sample = _check_sample(parts["sample"], layout, y)
    if "calibration" in parts:
        _check_calibration(parts["calibration"], layout)
    if "held_out" in parts:
        check_held_out(parts["held_out"], layout, y)
    if "profile" in parts:
        check_profile(parts["profile"], layout, preparation)
    if model.request is not None:
        check_request(model.request, model, settings)
    checked = {part: contents.finish() for part, contents in parts.items()}
    _try_predicting(model, checked["predictor"], sample)
    checked |= predictor_parts(checked["predictor"])
    return NewModel.of(name, model, checked)


def _checkers(model: ModelSummary, bundles: dict[Part, Bundle]) -> dict[Part, BundleChecker]:
    """The support vectors are checked with the rest of the predictor."""
    wanted: list[Part] = ["preparation", "predictor", "diagnostics", "sample"]
    if model.parameters.probability:
        wanted.append("calibration")
    if model.scores and "held_out" in bundles:
        wanted.append("held_out")
    if model.n_rows and "profile" in bundles:
        wanted.append("profile")
    for part in wanted:
        require(part in bundles, f"it lacks its {part}")
    for part in bundles.keys() - {*wanted, "vectors"}:
        raise invalid_file(f"it holds a {part} that its summary does not mention")
    predictor, vectors = bundles["predictor"], bundles.get("vectors", Bundle())
    joined = bundles | {"predictor": Bundle(predictor.facts, predictor.arrays | vectors.arrays)}
    return {part: BundleChecker(part, joined[part]) for part in wanted}


def _check_sample(sample: BundleChecker, layout: Layout, y: NDArray[Any]) -> Matrix:
    sample.facts(StrictSchema)  # it has none
    rows = sample.ascending("rows", None, below=len(y))
    sample.require(0 < len(rows) <= SAMPLE_ROWS, f"there must be 1 to {SAMPLE_ROWS:,} rows")
    own = sample.floats("y", rows.shape) if y.dtype.kind == "f" else sample.integers("y", rows.shape)
    sample.require((own == y[rows]).all(), "a row has another target in diagnostics")
    return sample.matrix("X", (len(rows), layout.width), layout.sparse)


def _check_calibration(calibration: BundleChecker, layout: Layout) -> None:
    calibration.require(calibration.facts(_Calibration).n_classes == layout.n_classes, "n_classes is wrong")
    slopes = calibration.floats("slopes", (layout.n_pairs,))
    calibration.floats("offsets", (layout.n_pairs,))
    flat = calibration.flags("flat", layout.n_pairs)
    calibration.require((flat | (slopes > 0)).all(), "a sigmoid does not rise")


@np.errstate(all="ignore")
def _try_predicting(model: ModelSummary, bundle: Bundle, sample: Matrix) -> None:
    answerer = TASKS[model.task].load_answerer(model.algorithm, model.classes, bundle, None)
    try:
        answerer.answer(sample[: max(TRIAL_WORK // max(answerer.cost_per_row, 1), 1)])
    except KernelOverflowError:
        raise invalid_file("its kernel overflows on its own rows") from None
