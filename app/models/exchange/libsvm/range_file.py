"""The range file of svm-scale, which maps a feature's min and max to `lower` and `upper`, or drops it."""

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
    require(lines[:1] != [["y"]], "it scales the labels too, which only regression needs", FIELD)
    require(lines[:1] == [["x"]] and len(lines) > 2, "it is not what svm-scale -s writes", FIELD)
    lower, upper = _numbers(lines[1], 2, "lower upper")
    require(lower < upper, "line 2 needs its lower limit first", FIELD)
    table = np.array([_numbers(words, at, "index min max") for at, words in enumerate(lines[2:], 3)])
    numbers, low, high = table.T
    limit = settings.max_libsvm_index
    whole = (numbers % 1 == 0) & (numbers >= 0) & (numbers <= limit)
    require(whole.all() and (np.diff(numbers) > 0).all(), f"its indices must ascend, up to {limit:,}", FIELD)
    require((low <= high).all(), "a feature's min is above its max", FIELD)
    numbers, low, high = table[low < high].T  # svm-scale drops the others
    with np.errstate(over="ignore", invalid="ignore"):
        spread = (high - low) / (upper - lower)
        shift = low - lower * spread
    require(((spread > 0) & (np.abs(shift) + spread <= MAX_MAGNITUDE)).all(), "its scaling overflows", FIELD)
    return Ranges(numbers.astype(np.intp), shift, spread, low, high)


def _numbers(words: list[str], line: int, form: str) -> list[float]:
    try:
        values = [float(word) for word, _ in zip(words, form.split(), strict=True)]
    except ValueError:
        raise invalid_file(f"line {line} is not `{form}`", FIELD) from None
    in_range = all(abs(value) <= MAX_MAGNITUDE for value in values)
    require(in_range, f"line {line} is not finite, or too large", FIELD)
    return values
