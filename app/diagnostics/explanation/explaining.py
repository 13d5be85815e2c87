"""Explains the rows of one request, within a fixed time."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmd.app.data.features.interface import Record
from svmd.app.data.features.named import from_named_matrix
from svmd.app.data.tables.matrix import read_matrix
from svmd.app.diagnostics.explanation.contributions import Attribution
from svmd.app.diagnostics.explanation.counterfactuals import CounterfactualFinder
from svmd.app.diagnostics.explanation.editing import SentRow
from svmd.app.diagnostics.explanation.machine import answer_dense
from svmd.app.diagnostics.explanation.readings import read_answer
from svmd.app.diagnostics.explanation.schemas import MAX_ROWS, ExplainRequest, Explanation, Explanations
from svmd.app.diagnostics.explanation.summary import describe_flip
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.errors import Notice, ProblemError, listing
from svmd.app.http.validation import choose_one, refuse_given
from svmd.solver.diagnostics.margins import finite
from svmd.solver.matrices import Floats, dense

MAX_CELLS = 200_000  # rows × columns in one request
ROW_SECONDS, REQUEST_SECONDS = 5.0, 20.0  # of the counterfactual search; the rows share a request's time


def explain_rows(model: InspectedModel, request: ExplainRequest) -> Explanations:
    choose_one(request, ("X", "records"))
    preparation = model.preparation
    rows: Sequence[list[float] | Record] = request.X or request.records or []
    numbers = preparation.encoding.numbers
    _check_size(len(rows), max(len(preparation.columns), len(numbers.names)), "X" if request.X else "records")
    if request.X and (names := request.feature_names):
        X, warnings = from_named_matrix(preparation, read_matrix(request.X), names)
        rows = [dict(zip(names, row, strict=True)) for row in request.X]
    elif request.X:
        X, warnings = preparation.from_matrix(read_matrix(request.X))
    else:
        refuse_given(request, ["feature_names"], "records name their own columns")
        X, warnings = preparation.from_records(request.records or [])
    model.answerer.answer(X)  # refuses what /predict refuses, naming the row
    if X.shape[1] > len(preparation.features):
        detail = (
            f"The rows have values beyond the model's {len(preparation.columns)} features, which cannot be "
            "explained. Import the model again with their number as n_features."
        )
        raise ProblemError("wrong_feature_count", detail, field="X")

    explanations, unfinished, end = [], [], time.monotonic() + REQUEST_SECONDS
    with np.errstate(all="ignore"):  # overflow is caught in the results instead
        attribution, finder = Attribution(model), CounterfactualFinder(model)
        for number, row in enumerate(rows):
            now = time.monotonic()
            deadline = now + min((end - now) / (len(rows) - number), ROW_SECONDS)
            sent, x = SentRow.of(row, preparation), dense(X[number : number + 1])[0]
            explanation, cut_short = _explain_row(attribution, finder, number, sent, x, deadline)
            explanations.append(explanation)
            if cut_short:
                unfinished.append(number)
    if unfinished:
        message = (
            f"The search reached a limit on its work for rows {listing(unfinished)}, "
            "so a nearer flip may exist. A row has most time when it is sent alone."
        )
        warnings = [*warnings, Notice(code="search_cut_short", message=message)]
    return Explanations(model_id=model.model.id, explanations=explanations, warnings=warnings)


def _explain_row(
    attribution: Attribution,
    finder: CounterfactualFinder,
    number: int,
    row: SentRow,
    x: Floats,
    deadline: float,
) -> tuple[Explanation, bool]:
    """The explanation, and whether its counterfactual search was cut short."""
    model = finder.model
    answers = answer_dense(model, x[None])
    reading = read_answer(model, answers)
    machine, flip, cut_short = reading.machine, None, False
    method, baseline, contributions = attribution.attribute(machine, x, row.cells, reading.sides)
    if not math.isfinite(x @ x + sum(each.contribution for each in contributions)):
        detail = f"Row {number} has values too large to explain. Check their units."
        raise ProblemError("overflow", detail, row=number)
    summary = reading.summarise(baseline, contributions)
    if reading.boundaries:
        flip, cut_short = finder.find(row, x, answers, reading.boundaries, deadline)
        summary += f" {describe_flip(flip)}"
    distance = _only(answers.distances)
    explanation = Explanation(
        summary=summary,
        prediction=reading.prediction,
        rival=reading.rival,
        machine=machine.number,
        positive_class=reading.positive_class,
        decision_value=model.machine_values(answers)[0, machine.number],
        distance=None if distance is None else finite(distance),
        inside_margin=bool(_only(answers.inside_margin)),
        class_scores=_only(answers.class_scores),
        lower=_only(answers.lower),
        upper=_only(answers.upper),
        support_vectors=machine.strongest_support_vectors(x, reading.towards),
        baseline=baseline,
        contribution_method=method,
        contributions=contributions,
        flip=flip,
    )
    return explanation, cut_short


def _only(values: np.ndarray | None) -> Any:
    """The one row's entry of an answer that the model may lack."""
    return None if values is None else values[0].tolist()


def _check_size(n_rows: int, n_columns: int, field: str) -> None:
    if n_rows > (most := min(MAX_ROWS, max(MAX_CELLS // n_columns, 1))):
        detail = f"{field} has {n_rows:,} rows, and this model explains {most} at a time. Send fewer."
        raise ProblemError("reply_too_large", detail, field=field)
