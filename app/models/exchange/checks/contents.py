"""What the checks of every algorithm share: reading an untrusted bundle, and checking its training rows."""

import json
import sys
from dataclasses import dataclass
from math import comb
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.sparse import csr_array

from svmd.app.db.bundles import Bundle
from svmd.app.errors import ProblemError, Severity, quote
from svmd.app.models.exchange.errors import ByteBudget, invalid_file, require
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, stored_values

MAX_MAGNITUDE = 1e150  # its square is finite
ANY_FINITE = sys.float_info.max
MAX_COUNT = 1 << 53
FORMS = {np.ndarray: "dense", csr_array: "sparse"}

Schema = TypeVar("Schema", bound=BaseModel)
Shape = tuple[int | None, ...]  # None is any length
Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Positive = Annotated[float, Field(gt=0)]


class StrictSchema(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


def parse_json(schema: type[Schema], text: bytes, place: str, settings: Settings) -> Schema:
    if len(text) > settings.max_json_bytes:
        detail = f"In the file, {place} is over {settings.max_json_bytes} bytes. Raise SVMD_MAX_JSON_BYTES."
        raise ProblemError("file_too_large", detail, field="file")
    return _parse(schema, text, place)


def _parse(schema: type[Schema], text: bytes | str, place: str) -> Schema:
    extra: Literal["forbid"] | None = "forbid" if issubclass(schema, StrictSchema) else None
    try:
        return schema.model_validate_json(text, strict=True, extra=extra)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        where = f"{quote('.'.join(map(str, first['loc'])))} in {place}" if first["loc"] else place
        raise invalid_file(f"{where} is wrong: {first['msg'][:200]}") from None


class BundleChecker:
    """Each method checks one array and copies it to `checked`, so nothing unchecked is stored."""

    def __init__(self, part: str, bundle: Bundle) -> None:
        self._part, self._bundle = part, bundle
        self.checked = Bundle()

    def __contains__(self, name: str) -> bool:
        return name in self._bundle.arrays or name in self._bundle.facts

    def facts(self, schema: type[Schema]) -> Schema:
        facts = _parse(schema, json.dumps(self._bundle.facts), self._part)
        self.checked.facts.update(facts.model_dump(exclude_unset=True))
        return facts

    def floats(
        self,
        name: str,
        shape: Shape,
        low: float = -MAX_MAGNITUDE,
        high: float = MAX_MAGNITUDE,
        allow_nan: bool = False,
    ) -> Floats:
        values: Floats = self._take(name, shape, "f").astype(np.float64, copy=False)
        self._check_range(name, values[~np.isnan(values)] if allow_nan else values, low, high)
        self.checked.arrays[name] = values
        return values

    def finite(self, name: str, shape: Shape, low: float = -ANY_FINITE) -> Floats:
        return self.floats(name, shape, low, ANY_FINITE)

    def integers(self, name: str, shape: Shape, low: int = 0, high: int = MAX_COUNT) -> Indices:
        values: Indices = self._take(name, shape, "i").astype(np.intp, copy=False)
        self._check_range(name, values, low, high)
        self.checked.arrays[name] = values
        return values

    def ascending(self, name: str, length: int | None, below: int) -> Indices:
        values = self.integers(name, (length,), high=below - 1)
        self.require((np.diff(values) > 0).all(), f"{name} does not ascend")
        return values

    def flags(self, name: str, length: int) -> Mask:
        values: Mask = self._take(name, (length,), "b").view(np.uint8) != 0
        self.checked.arrays[name] = values
        return values

    def matrix(self, name: str, shape: Shape, sparse: bool) -> Matrix:
        """Prepared rows. Any finite value is allowed, as in training."""
        if not sparse:
            return self.finite(name, shape)
        self.checked.arrays[name] = rows = self._take(name, shape, "f", csr_array)
        self._check_range(name, stored_values(rows), -ANY_FINITE, ANY_FINITE)
        return rows

    def require(self, condition: object, reason: str) -> None:
        require(condition, f"in {self._part}, {reason}")

    def finish(self) -> Bundle:
        for name in self._bundle.arrays.keys() - self.checked.arrays.keys():
            raise invalid_file(f"in {self._part}, {quote(name)} is no part of such a model")
        return self.checked

    def _take(self, name: str, shape: Shape, kind: str, form: type = np.ndarray) -> Any:
        self.require(name in self._bundle.arrays, f"{name} is missing")
        values: Any = self._bundle.arrays[name]
        self.require(isinstance(values, form), f"{name} should be {FORMS[form]}")
        self.require(values.dtype.kind == kind, f"{name} cannot be of type {values.dtype}")
        fits = values.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, values.shape, strict=True)
        )
        self.require(fits, f"{name} has the shape {values.shape}, not {str(shape).replace('None', 'any')}")
        return values

    def _check_range(self, name: str, values: Any, low: float, high: float) -> None:
        valid = not values.size or low <= values.min() <= values.max() <= high
        self.require(valid, f"{name} holds a value that is not from {low:g} to {high:g}")


@dataclass(frozen=True)
class Layout:
    """The dimensions that the summary and the preparation fix, and that every array must agree with."""

    model: ModelSummary
    n_classes: int  # 0 unless it classifies
    width: int
    sparse: bool
    budget: ByteBudget  # for the arrays that loading the model builds

    @property
    def n_pairs(self) -> int:
        return comb(self.n_classes, 2)

    def check_training_rows(self, diagnostics: BundleChecker) -> Indices:
        """Returns each row's class."""
        n, n_classes = self.model.n_rows or 0, self.n_classes
        y = diagnostics.integers("y", (n,), high=n_classes - 1)
        diagnostics.require(np.bincount(y, minlength=n_classes).all(), "a class has no row")
        diagnostics.integers("row_numbers", (n,))
        diagnostics.floats("margins", (n, n_classes - 1))
        return y


class _Finding(StrictSchema):
    code: str
    severity: Severity
    message: str
    evidence: str
    advice: str
    rows: list[Count] | None = Field(fail_fast=True)


class Findings(StrictSchema):
    findings: list[_Finding] = Field(max_length=100, fail_fast=True)
