"""Checks a whole model, and puts it in its stored form."""

import numpy as np

from app.algorithms.registry import ALGORITHMS
from app.exchange.checks.adaboost import check_adaboost
from app.exchange.checks.contents import Contents, Exact
from app.exchange.checks.preparation import check_preparation
from app.exchange.checks.rows import Layout
from app.exchange.checks.summary import check_summary
from app.exchange.checks.svm import check_logistic, check_svm
from app.exchange.damage import Allowance, refusal, require
from app.models.format import SAMPLE_ROWS, NewModel, Part, predictor_parts
from app.models.schemas import ModelSummary
from app.settings import Settings
from app.storage.bundles import Bundle
from solver.errors import KernelOverflowError
from solver.matrices import Indices, Matrix

CHECKS = {"svm": check_svm, "logistic_regression": check_logistic, "adaboost": check_adaboost}
TRIAL_WORK = 10_000_000_000  # multiply-adds


class _NoFacts(Exact):
    pass


class _Calibration(Exact):
    n_classes: int
    class_weighted: bool


def checked_model(
    name: str | None, model: ModelSummary, bundles: dict[Part, Bundle], settings: Settings
) -> NewModel:
    check_summary(model, settings)
    parts = _open(model, bundles)
    preparation, sparse = check_preparation(parts["preparation"], model, settings)
    n_classes, width = len(model.classes or []), preparation.encoding.starts[-1]
    layout = Layout(model, n_classes, width, sparse, Allowance(settings.max_expanded_bytes))
    require(model.algorithm == "svm" or model.n_support is None, f"{model.algorithm} has no n_support")
    y = CHECKS[model.algorithm](parts["predictor"], parts["diagnostics"], layout)
    sample = _check_sample(parts["sample"], layout, y)
    if "calibration" in parts:
        _check_calibration(parts["calibration"], layout)
    checked = {part: contents.finish() for part, contents in parts.items()}
    _try_predicting(model, checked["predictor"], sample)
    checked |= predictor_parts(checked["predictor"])
    return NewModel(name, model, {part: bundle.to_bytes() for part, bundle in checked.items()})


def _open(model: ModelSummary, bundles: dict[Part, Bundle]) -> dict[Part, Contents]:
    """The support vectors are checked with the rest of the predictor."""
    wanted: list[Part] = ["preparation", "predictor", "diagnostics", "sample"]
    if model.parameters.probability:
        wanted.append("calibration")
    for part in wanted:
        require(part in bundles, f"it lacks its {part}")
    for part in bundles.keys() - {*wanted, "vectors"}:
        raise refusal(f"it holds a {part} that its summary does not mention")
    predictor, vectors = bundles["predictor"], bundles.get("vectors", Bundle())
    joined = bundles | {"predictor": Bundle(predictor.facts, predictor.arrays | vectors.arrays)}
    return {part: Contents(part, joined[part]) for part in wanted}


def _check_sample(sample: Contents, layout: Layout, y: Indices) -> Matrix:
    sample.facts(_NoFacts)
    rows = sample.ascending("rows", None, below=len(y))
    sample.require(0 < len(rows) <= SAMPLE_ROWS, f"there must be 1 to {SAMPLE_ROWS:,} rows")
    sample.require((sample.integers("y", rows.shape) == y[rows]).all(), "a row is not of its class")
    return sample.matrix("X", (len(rows), layout.width), layout.sparse)


def _check_calibration(calibration: Contents, layout: Layout) -> None:
    calibration.require(calibration.facts(_Calibration).n_classes == layout.n_classes, "n_classes is wrong")
    slopes = calibration.floats("slopes", (layout.n_machines,))
    calibration.floats("offsets", (layout.n_machines,))
    flat = calibration.flags("flat", layout.n_machines)
    calibration.require((flat | (slopes > 0)).all(), "a sigmoid does not rise")


@np.errstate(all="ignore")
def _try_predicting(model: ModelSummary, bundle: Bundle, sample: Matrix) -> None:
    predictor = ALGORITHMS[model.algorithm].load_predictor(bundle)
    try:
        predictor.predict(sample[: max(TRIAL_WORK // max(predictor.cost_per_row, 1), 1)])
    except KernelOverflowError:
        raise refusal("its kernel overflows on its own rows") from None
