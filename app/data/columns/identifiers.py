"""Distinguishes identifiers and codes from measurements, among columns of whole numbers.

Keeping an identifier adds a little noise, but dropping a measurement can ruin the model. So having all
different values is never enough evidence.
"""

import re

import numpy as np
import polars as pl

from svmd.app.data.columns import names
from svmd.app.data.columns.cells import normalize
from svmd.app.errors import quote
from svmd.solver.matrices import Floats

# Two measurements are equal half as often as they differ by 1. So 30 consecutive pairs without a single
# repeat occur by chance only a few times in a million.
MIN_CONSECUTIVE_PAIRS = 30
MIN_SEQUENCE_ROWS = 20  # rows needed to trust a run such as 1, 2, 3, or a name such as "serial"
MIN_INDEX_ROWS = 5  # the same for an unnamed first column, as pandas writes its index
SAMPLE_ROWS = 1000
LEADING_ZERO = re.compile(" 0[0-9]")


def identifier_reason(
    name: str, position: int, n_columns: int, distinct: Floats, in_order: Floats
) -> str | None:
    """Why the column is a row number or a serial number, or None if it is not. `distinct` is sorted."""
    n, unnamed = len(in_order), names.is_unnamed(name)
    if names.is_row_number(name) and len(distinct) > 0.9 * n:
        return "Its name and its values are those of a row number."
    if len(distinct) < n:
        return None
    if names.may_be_serial(name) and n >= MIN_SEQUENCE_ROWS and _have_one_long_width(distinct):
        return "Its name is that of a serial number, and no value repeats."
    if names.is_time(name) or (n_columns <= 2 and not unnamed):
        return None  # times such as years count up too, and a lone feature is worth keeping
    counts_rows = in_order[0] in (0, 1) and bool((np.diff(in_order) == 1).all())
    if counts_rows and n >= (MIN_INDEX_ROWS if unnamed and position == 0 else MIN_SEQUENCE_ROWS):
        return "It counts the rows."
    could_be_id = position == 0 or unnamed or names.may_be_serial(name)
    if could_be_id and np.count_nonzero(np.diff(distinct) == 1) >= MIN_CONSECUTIVE_PAIRS:
        return "Its whole numbers lie close together yet never repeat, as serial numbers do."
    return None


def code_reason(name: str, cells: pl.Series) -> str | None:
    """Why the numbers are codes, such as postcodes or store ids, or None if they are quantities."""
    if names.is_id(name) or names.is_code(name):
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
    # One "07" among ages is a typo, but one "02134" among five-digit numbers is a postcode.
    widths = set(map(len, digits))
    if len(padded) >= max(2, 0.02 * len(digits)) or (len(widths) == 1 and min(widths) >= 5):
        return f"Leading zeros, as in {quote(padded[0])}, mark its numbers as codes"
    return None


def _have_one_long_width(distinct: Floats) -> bool:
    return distinct[0] >= 10_000 and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
