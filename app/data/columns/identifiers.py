"""Tells numbers that name things from numbers that measure them.

A kept identifier costs a little noise and a dropped measurement may cost the model, so being all different
is never enough.
"""

import re

import numpy as np
import polars as pl

from svmd.app.data.columns import names
from svmd.app.data.columns.cells import normalize
from svmd.app.errors import quote
from svmd.solver.matrices import Floats

# Two measurements are equal half as often as they are 1 apart. So 30 pairs that are 1 apart, and none that
# is equal, come about by chance a few times in a million.
TELLING_NEIGHBOURS = 30
SHORTEST_COUNT = 20
SHORTEST_UNNAMED_COUNT = 5
SAMPLE_ROWS = 1000
LEADING_ZERO = re.compile(" 0[0-9]")


def why_assigned(name: str, position: int, n_columns: int, distinct: Floats, in_order: Floats) -> str | None:
    """Why these whole numbers were handed out rather than measured, if they were. `distinct` is sorted."""
    n, unnamed = len(in_order), names.is_unnamed(name)
    if names.names_a_row_number(name) and len(distinct) > 0.9 * n:
        return "Its name and its values are those of a row number."
    if len(distinct) < n:
        return None
    if names.may_name_a_serial(name) and n >= SHORTEST_COUNT and _have_one_long_width(distinct):
        return "Its name is that of a serial number, and no value repeats."
    if names.names_a_time(name) or (n_columns <= 2 and not unnamed):
        return None  # beside the target it is all that there is to learn from
    counts_rows = in_order[0] in (0, 1) and bool((np.diff(in_order) == 1).all())
    if counts_rows and n >= (SHORTEST_UNNAMED_COUNT if unnamed and position == 0 else SHORTEST_COUNT):
        return "It counts the rows."
    could_be_id = position == 0 or unnamed or names.may_name_a_serial(name)
    if could_be_id and np.count_nonzero(np.diff(distinct) == 1) >= TELLING_NEIGHBOURS:
        return "Its whole numbers lie close together yet never repeat, as serial numbers do."
    return None


def why_codes(name: str, cells: pl.Series) -> str | None:
    """Why these whole numbers stand for things, so that their sizes mean nothing, if they do."""
    if names.names_an_id(name) or names.names_a_code(name):
        return "Its name says that its whole numbers are codes"
    if cells.dtype != pl.String:
        return None
    sample = cells if len(cells) <= SAMPLE_ROWS else cells.gather_every(len(cells) // SAMPLE_ROWS + 1)
    texts = [text for text in sample.to_list() if text]
    if not LEADING_ZERO.search(" " + " ".join(texts)):
        return None
    numbers = [normalize(text) for text in texts if any(map(str.isdigit, text))]
    digits = [text for text in numbers if text.isdigit()]
    padded = [text for text in digits if text[0] == "0" and len(text) > 1]
    if not padded or len(digits) < 0.95 * len(numbers):
        return None
    # One stray "07" among ages is a slip of the hand. One "02134" among five-digit numbers is a postcode.
    widths = set(map(len, digits))
    if len(padded) >= max(2, 0.02 * len(digits)) or (len(widths) == 1 and min(widths) >= 5):
        return f"Leading zeros, as in {quote(padded[0])}, mark its numbers as codes"
    return None


def _have_one_long_width(distinct: Floats) -> bool:
    return distinct[0] >= 10_000 and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
