"""What cross-validation predicted for each row, and what each threshold would do on those rows."""

from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.schemas import CurvePage, CurvePoint, HeldOutPage, HeldOutRow
from svmd.app.errors import ProblemError
from svmd.app.learning.decisions.curve import Curve, curve
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.validation.held_out import HeldOutRows


def list_held_out(inspected: InspectedModel, span: slice) -> HeldOutPage:
    held, labels = _required(inspected), inspected.answerer.labels
    values = [None] * len(held.rows[span]) if held.values is None else held.values[span].tolist()
    columns = (each[span].tolist() for each in (held.rows, held.folds, held.y, held.predictions))
    items = [
        HeldOutRow(
            row=row,
            fold=fold,
            label=inspected.label_of(y),
            prediction=prediction if labels is None else labels[prediction],
            decision_value=value,
        )
        for row, fold, y, prediction, value in zip(*columns, values, strict=True)
    ]
    return HeldOutPage(items=items, total=len(held.rows))


def list_curve(inspected: InspectedModel, span: slice) -> CurvePage:
    model = inspected.model
    TASKS[model.task].require("margins")
    if len(classes := model.classes or []) != 2:
        detail = (
            f"A curve is for two classes, and this model has {len(classes)}. Read each class's recall and "
            "precision in its validation, or train on labels that say only whether a row is of one class."
        )
        raise ProblemError("not_two_classes", detail)
    _required(inspected)
    if (points := held_out_curve(inspected)) is None:
        detail = "The folds held out rows of only one class. Train with other folds, or add rows."
        raise ProblemError("no_held_out_rows", detail)
    columns = (points.decision_values, points.recall, points.precision, points.false_positive_rate)
    items = [
        CurvePoint(decision_value=value, recall=recall, precision=precision, false_positive_rate=rate)
        for value, recall, precision, rate in zip(*(each[span].tolist() for each in columns), strict=True)
    ]
    return CurvePage(items=items, total=len(points), positive_class=classes[model.positive])


def held_out_curve(inspected: InspectedModel) -> Curve | None:
    """For a classifier. None unless it has two classes, and both were held out."""
    held = inspected.held_out_rows
    if held is None or held.values is None or held.y.min() == held.y.max():
        return None
    return curve(held.y, held.values, inspected.model.positive)


def _required(inspected: InspectedModel) -> HeldOutRows:
    if inspected.held_out_rows is not None:
        return inspected.held_out_rows
    model = inspected.model
    if not inspected.has_rows:
        cause = "This model was fitted elsewhere, and holds no training rows"
    elif model.validation or model.scores:
        cause = "The release that trained this model did not keep its held-out rows"
    else:
        cause = "This model was scored in no folds, so it has no held-out rows"
    raise ProblemError("no_held_out_rows", f"{cause}. Train it again with folds=5.")
