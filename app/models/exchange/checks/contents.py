"""Takes the facts and arrays out of an untrusted bundle, each only if it is as expected."""

import json
import sys
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.sparse import csr_array

from svmd.app.db.bundles import Bundle
from svmd.app.errors import ProblemError, quote
from svmd.app.models.exchange.errors import refusal, require
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, stored_values

LARGEST = 1e150  # its square is finite
ANY_FINITE = sys.float_info.max
MOST_COUNT = 1 << 53

Schema = TypeVar("Schema", bound=BaseModel)
Shape = tuple[int | None, ...]  # None is any length
Count = Annotated[int, Field(ge=0, le=MOST_COUNT)]


class Exact(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


def parse_json(schema: type[Schema], text: bytes, place: str, settings: Settings) -> Schema:
    if len(text) > settings.max_json_bytes:
        detail = f"In the file, {place} is over {settings.max_json_bytes} bytes. Raise SVMD_MAX_JSON_BYTES."
        raise ProblemError("file_too_large", detail, field="file")
    return _parse(schema, text, place)


def _parse(schema: type[Schema], text: bytes | str, place: str) -> Schema:
    try:
        return schema.model_validate_json(
            text, strict=True, extra="forbid" if issubclass(schema, Exact) else None
        )
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        where = f"{quote('.'.join(map(str, first['loc'])))} in {place}" if first["loc"] else place
        raise refusal(f"{where} is wrong: {first['msg'][:200]}") from None


class Contents:
    """`checked` is a bundle of what has been taken, so nothing is stored that was not looked at."""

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
        self, name: str, shape: Shape, least: float = -LARGEST, most: float = LARGEST, gaps: bool = False
    ) -> Floats:
        values: Floats = self._take(name, shape, "f").astype(np.float64, copy=False)
        self._within(name, values[~np.isnan(values)] if gaps else values, least, most)
        self.checked.arrays[name] = values
        return values

    def integers(self, name: str, shape: Shape, least: int = 0, most: int = MOST_COUNT) -> Indices:
        values: Indices = self._take(name, shape, "i").astype(np.intp, copy=False)
        self._within(name, values, least, most)
        self.checked.arrays[name] = values
        return values

    def ascending(self, name: str, length: int | None, below: int) -> Indices:
        values = self.integers(name, (length,), most=below - 1)
        self.require((np.diff(values) > 0).all(), f"{name} does not ascend")
        return values

    def flags(self, name: str, length: int) -> Mask:
        values: Mask = self._take(name, (length,), "b").view(np.uint8) != 0
        self.checked.arrays[name] = values
        return values

    def matrix(self, name: str, shape: Shape, sparse: bool) -> Matrix:
        """Prepared rows, which training takes at any size."""
        if not sparse:
            return self.floats(name, shape, -ANY_FINITE, ANY_FINITE)
        self.checked.arrays[name] = rows = self._take(name, shape, "f", csr_array)
        self._within(name, stored_values(rows), -ANY_FINITE, ANY_FINITE)
        return rows

    def require(self, holds: object, fault: str) -> None:
        require(holds, f"in {self._part}, {fault}")

    def finish(self) -> Bundle:
        for name in self._bundle.arrays.keys() - self.checked.arrays.keys():
            raise refusal(f"in {self._part}, {quote(name)} is no part of such a model")
        return self.checked

    def _take(self, name: str, shape: Shape, kind: str, form: type = np.ndarray) -> Any:
        self.require(name in self._bundle.arrays, f"{name} is missing")
        found = self._bundle.arrays[name]
        self.require(
            isinstance(found, form), f"{name} should be {'dense' if form is np.ndarray else 'sparse'}"
        )
        values: Any = found
        self.require(values.dtype.kind == kind, f"{name} cannot be of type {values.dtype}")
        fits = values.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, values.shape, strict=True)
        )
        self.require(fits, f"{name} has the shape {values.shape}, not {str(shape).replace('None', 'any')}")
        return values

    def _within(self, name: str, values: Any, least: float, most: float) -> None:
        sound = not values.size or least <= values.min() <= values.max() <= most
        self.require(sound, f"{name} holds a value that is not from {least:g} to {most:g}")
