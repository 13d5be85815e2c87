"""Converts binary or JSON input tensors to arrays. A declared shape is never trusted for an allocation."""

import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.errors import ProblemError, quote, suggest
from svmd.app.prediction.v2.schemas import Input
from svmd.solver.matrices import Floats

NUMBERS: dict[str, np.dtype[Any]] = {
    **{f"FP{bits}": np.dtype(f"<f{bits // 8}") for bits in (64, 32, 16)},
    **{f"INT{bits}": np.dtype(f"<i{bits // 8}") for bits in (64, 32, 16, 8)},
    **{f"UINT{bits}": np.dtype(f"<u{bits // 8}") for bits in (64, 32, 16, 8)},
    "BF16": np.dtype("<u2"),  # the upper half of an FP32
}
DATATYPES = [*NUMBERS, "BOOL", "BYTES"]
LENGTH = struct.Struct("<I")
NUMBER_TYPES = frozenset({int, float, type(None)})
JSON_TYPES = {"BOOL": NUMBER_TYPES | {bool}, "BYTES": NUMBER_TYPES | {bool, str}}


@dataclass(slots=True)
class Tensor:
    name: str
    shape: list[int]
    datatype: str
    values: NDArray[Any] | list[Any]  # flat, row after row

    def numbers(self) -> Floats:
        """The values as float64, with NaN for a missing value."""
        if self.datatype == "BYTES":
            raise _input_error(
                self.name, "is BYTES, but a matrix holds numbers. Send text as one input a column"
            )
        try:
            numbers = np.asarray(self.values, np.float64)
        except OverflowError:
            raise _input_error(self.name, "holds a number that is beyond FP64. Use smaller units") from None
        if np.count_nonzero(infinite := np.isinf(numbers)):
            position = [int(at) for at in np.unravel_index(infinite.argmax(), self.shape)]
            raise _input_error(
                self.name, f"is infinite at {position}. Send a finite number, or NaN for a gap"
            )
        return numbers

    def cells(self) -> list[Any]:
        """The values as Python objects, with None for a missing value."""
        if self.datatype in NUMBERS:
            self.numbers()  # refuses infinity
        cells = self.values if isinstance(self.values, list) else self.values.tolist()
        return [cell if cell == cell else None for cell in cells]


def read_tensors(inputs: list[Input], binary: memoryview, max_values: int) -> list[Tensor]:
    if (n_values := sum(math.prod(each.shape) for each in inputs)) > max_values:
        raise ProblemError(
            "too_many_cells",
            f"The shapes make {n_values:,} values, and the limit is {max_values:,}. "
            "Send fewer rows, or raise SVMD_MAX_JSON_BYTES.",
        )
    sizes = [each.parameters.binary_data_size if each.parameters else None for each in inputs]
    if (declared := sum(filter(None, sizes))) != len(binary):
        detail = f"binary_data_size adds up to {declared} bytes, but {len(binary)} follow the JSON."
        raise ProblemError("length_mismatch", detail)
    tensors, start = [], 0
    for each, size in zip(inputs, sizes, strict=True):
        if each.datatype not in DATATYPES:
            choices = suggest(each.datatype, DATATYPES)
            detail = f"Input {quote(each.name)} has the unknown datatype {quote(each.datatype)}. {choices}"
            raise ProblemError("invalid_value", detail)
        if 0 in each.shape:
            raise _input_error(each.name, f"has shape {each.shape}, so it is empty. Send at least one row")
        if size is None and each.data is not None:
            values: NDArray[Any] | list[Any] = _from_json(each, each.data)
        elif size is not None and not each.data:
            values = _from_binary(each, binary[start : start + size])
            start += size
        else:
            raise _input_error(each.name, "needs either data or the parameter binary_data_size, and not both")
        tensors.append(Tensor(each.name, each.shape, each.datatype, values))
    return tensors


def _from_json(tensor: Input, data: list[Any]) -> list[Any]:
    count, allowed = math.prod(tensor.shape), JSON_TYPES.get(tensor.datatype, NUMBER_TYPES)
    values: Callable[[], Iterable[Any]] = data.__iter__
    if is_nested := len(tensor.shape) == 2 and data and type(data[0]) is list:
        for number, row in enumerate(data):
            if type(row) is not list or len(row) != tensor.shape[1]:
                reason = f"has shape {tensor.shape}, but row {number} is not a list of {tensor.shape[1]}"
                raise _input_error(tensor.name, reason, "ragged_rows")
        values = partial(chain.from_iterable, data)
    if not allowed.issuperset(map(type, values())):
        at, value = next(each for each in enumerate(values()) if type(each[1]) not in allowed)
        reason = f"is {tensor.datatype} of shape {tensor.shape}, but value {at} is {quote(str(value))}"
        raise _input_error(tensor.name, reason)
    if is_nested or not isinstance(data, list):
        data = list(values())
    if len(data) != count:
        reason = f"has {len(data)} values, but its shape {tensor.shape} takes {count}"
        raise _input_error(tensor.name, reason, "length_mismatch")
    return data


def _from_binary(tensor: Input, data: memoryview) -> NDArray[Any] | list[Any]:
    count = math.prod(tensor.shape)
    if tensor.datatype == "BYTES":
        return _texts(tensor.name, data, count)
    dtype = NUMBERS.get(tensor.datatype, np.dtype(np.uint8))
    if len(data) != count * dtype.itemsize:
        reason = f"has {len(data)} bytes, but {tensor.datatype} {tensor.shape} takes {count * dtype.itemsize}"
        raise _input_error(tensor.name, reason, "length_mismatch")
    values: NDArray[Any] = np.frombuffer(data, dtype)
    if tensor.datatype == "BOOL":
        return values.astype(np.bool_)
    if tensor.datatype == "BF16":
        values = (values.astype(np.uint32) << 16).view(np.float32)
    if tensor.datatype in ("BF16", "FP16", "FP32"):
        with np.errstate(invalid="ignore"):  # widening a signalling NaN warns
            return values.astype(np.float64)
    return values


def _texts(name: str, data: memoryview, count: int) -> list[str]:
    """Each string is a 4-byte little-endian length followed by that many bytes of UTF-8."""
    texts: list[str] = []
    end = 0
    while len(texts) < count and (start := end + LENGTH.size) <= len(data):
        end = start + LENGTH.unpack_from(data, end)[0]
        try:
            texts.append(str(data[start:end], "utf-8"))
        except UnicodeDecodeError:
            raise _input_error(name, f"is not UTF-8 at value {len(texts)}") from None
    if len(texts) != count or end != len(data):
        reason = f"has {len(data)} bytes, which are not {count} strings, each after its length in 4 bytes"
        raise _input_error(name, reason, "length_mismatch")
    return texts


def _input_error(name: str, reason: str, code: str = "invalid_value") -> ProblemError:
    return ProblemError(code, f"Input {quote(name)} {reason}.")
