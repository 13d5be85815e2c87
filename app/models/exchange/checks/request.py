"""Checks the request that a model recorded: the types of its options, and that they describe this model.

An option of a later release is let through if it is a plain value. Ranges are left to /train.
"""

import json
import math
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, create_model

from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.tables.table import FileOptions
from svmd.app.errors import quote
from svmd.app.learning.algorithms.interface import TUNABLE
from svmd.app.learning.options import Options
from svmd.app.models.exchange.checks.contents import parse_json
from svmd.app.models.exchange.errors import require
from svmd.app.models.request import NOT_OPTIONS
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings

# A request may leave these to be worked out, or spell them in another way than the parameters do.
WORKED_OUT = ("gamma", "scale", "class_weight", "probability", "positive_class")


def check_request(request: dict[str, Any], model: ModelSummary, settings: Settings) -> None:
    require(model.n_rows, "only a trained model has a request")
    for name, value in request.items():
        require(name not in NOT_OPTIONS, f"its request has {quote(name)}, which is no option")
        require(_is_plain(value), f"{quote(name)} in its request is not a plain value")
    parse_json(_known_options(), json.dumps(request, ensure_ascii=False).encode(), "its request", settings)
    chosen = (*WORKED_OUT, *(TUNABLE if model.tuning else ()))
    for name, used in model.parameters:
        agrees = used is None or name in chosen or request.get(name, used) == used
        require(agrees, f"its request and its parameters disagree about {name}")


@cache
def _known_options() -> type[BaseModel]:
    types = get_type_hints(Options) | get_type_hints(ColumnChoices) | get_type_hints(FileOptions)
    fields: dict[str, Any] = {name: (kind, None) for name, kind in types.items()}
    return create_model("KnownOptions", **fields)


def _is_plain(value: Any) -> bool:
    """A text, a boolean or a number, or a list or an object of those."""
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return all(map(_is_scalar, members))


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, str) or (isinstance(value, int) and abs(value) < 1 << 63)
