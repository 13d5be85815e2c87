"""The range file of svm-scale, which maps a feature's min and max to `lower` and `upper`, or drops it.

With -y the file starts with such a map for the target.
"""

from dataclasses import dataclass

import numpy as np

from svmd.app.errors import ProblemError
from svmd.app.models.exchange.errors import invalid_file, require
from svmd.app.models.exchange.libsvm.model_file import MAX_MAGNITUDE
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Indices

FIELD = "range_file"
PRECISION = 1e-6  # svm-scale prints six digits


@dataclass(frozen=True)
class Ranges:
    """A scaled feature is (x − shift) / spread."""

    numbers: Indices
    shift: Floats
    spread: Floats
    low: Floats
    high: Floats
    target: tuple[float, float] | None  # its shift and spread


def write_range_file(numbers: Indices, shift: Floats, spread: Floats) -> bytes:
    """svm-scale does not clip, so any scaling can be written as a map of some range onto [0, 1]."""
    with np.errstate(over="ignore"):
        ends = shift + spread
        lost = ~(np.abs(ends - shift - spread) <= PRECISION * spread)
    if lost.any():
        detail = (
            f"Feature {numbers[lost.argmax()]} varies too little for its size to be written as a range. "
            "Subtract a typical value from it and train again, or export as svmd."
        )
        raise ProblemError("not_exportable", detail, field="format")
    lines = map("{} {} {}\n".format, numbers.tolist(), shift.tolist(), ends.tolist())
    return "".join(["x\n0 1\n", *lines]).encode()


def read_range_file(text: str, settings: Settings) -> Ranges:
    lines = [line.split() for line in text.rstrip().splitlines()]
    start = 3 if lines[:1] == [["y"]] else 0
    is_whole = lines[start : start + 1] == [["x"]] and len(lines) > start + 2
    require(is_whole, "it is not what svm-scale -s writes", FIELD)
    lower, upper = _limits(lines, start + 2)
    table = np.array([_numbers(lines, line, "index min max") for line in range(start + 3, len(lines) + 1)])
    numbers, low, high = table.T
    limit = settings.max_libsvm_index
    whole = (numbers % 1 == 0) & (numbers >= 0) & (numbers <= limit)
    require(whole.all() and (np.diff(numbers) > 0).all(), f"its indices must ascend, up to {limit:,}", FIELD)
    require((low <= high).all(), "a feature's min is above its max", FIELD)
    numbers, low, high = table[low < high].T  # svm-scale drops the others
    shift, spread = _scaling(low, high, lower, upper)
    return Ranges(numbers.astype(np.intp), shift, spread, low, high, _target(lines) if start else None)


def _target(lines: list[list[str]]) -> tuple[float, float]:
    low, high = np.array(_numbers(lines, 3, "min max"))[:, None]
    require(low < high, "the target's min is not below its max", FIELD)
    shift, spread = _scaling(low, high, *_limits(lines, 2))
    return shift.item(), spread.item()


@np.errstate(over="ignore", invalid="ignore")
def _scaling(low: Floats, high: Floats, lower: float, upper: float) -> tuple[Floats, Floats]:
    spread = (high - low) / (upper - lower)
    shift = low - lower * spread
    require(((spread > 0) & (np.abs(shift) + spread <= MAX_MAGNITUDE)).all(), "its scaling overflows", FIELD)
    return shift, spread


def _limits(lines: list[list[str]], line: int) -> tuple[float, float]:
    lower, upper = _numbers(lines, line, "lower upper")
    require(lower < upper, f"line {line} needs its lower limit first", FIELD)
    return lower, upper


def _numbers(lines: list[list[str]], line: int, form: str) -> list[float]:
    """`line` counts from 1."""
    try:
        values = [float(word) for word, _ in zip(lines[line - 1], form.split(), strict=True)]
    except ValueError:
        raise invalid_file(f"line {line} is not `{form}`", FIELD) from None
    in_range = all(abs(value) <= MAX_MAGNITUDE for value in values)
    require(in_range, f"line {line} is not finite, or too large", FIELD)
    return values
