"""The options that would train a stored model again."""

from typing import Any

from svmd.app.errors import Notice
from svmd.app.learning.algorithms.interface import TUNABLE
from svmd.app.models.schemas import Model

LIST_OF_KIND = {"categorical": "categorical", "numeric": "numeric", "vector": "numeric", "text": "text"}


def recipe_of(model: Model) -> tuple[dict[str, Any], list[Notice]]:
    """Its request or, if it has none, what its parameters and columns show."""
    if model.request is not None:
        return dict(model.request), []
    recipe = model.parameters.model_dump(exclude_none=True) | _column_options(model)
    if model.validation:
        recipe["folds"] = model.validation.folds
    if model.tuning:
        recipe = {name: value for name, value in recipe.items() if name not in TUNABLE}
        recipe |= {"tune": True, "metric": model.tuning.metric}
    fixed = [name for name in ("gamma", "class_weight") if name in recipe]
    message = (
        f"The options were taken from the parameters and columns of {model.title}, which has no record of "
        "its request, since 0.1.0 or another library trained it. Give any file options or grids again."
    )
    if fixed:
        message += (
            f" Its values of {' and '.join(fixed)} were copied, and not computed afresh for these rows."
        )
    return recipe, [Notice(code="no_request", message=message)]


def _column_options(model: Model) -> dict[str, Any]:
    options: dict[str, Any] = {} if model.target is None else {"target": model.target}
    for column in model.columns or ():
        if column.role == "weight":
            options["weight_column"] = column.name
        elif column.role == "ignored":
            options.setdefault("ignore", []).append(column.name)
        elif column.role == "feature" and column.kind in LIST_OF_KIND:
            options.setdefault(LIST_OF_KIND[column.kind], []).append(column.name)
    return options
