"""A single cell: its text, and its value before the rest of the column is considered."""

import json
import math
import re
import unicodedata
from datetime import date, datetime, time
from typing import NamedTuple

from svmd.app.data.tables.nested_text import NestedText

INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"))
PASSAGE_LENGTH = 1 << 16  # longer texts are split in pieces: a list of words takes 20 times their size
PASSAGE = re.compile(rf".{{1,{PASSAGE_LENGTH}}}\S*", re.DOTALL)


class Cell(NamedTuple):
    """A parsed number or date. "12" has a `value`; "1,5" is valid in one locale, and "1,234" in two."""

    value: float = math.nan
    by_locale: dict[str, float] | None = None  # the value under each valid locale, the default first
    unit: str = ""

    @property
    def is_ambiguous(self) -> bool:
        return self.by_locale is not None and len(set(self.by_locale.values())) > 1


MISSING = Cell()
UNREADABLE = Cell(unit="unreadable")


def normalize(text: str) -> str:
    """Applies Unicode NFKC, removes invisible characters and collapses white space."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text.translate(INVISIBLE))
    if len(text) <= PASSAGE_LENGTH:
        return " ".join(text.split())
    return " ".join(filter(None, (" ".join(passage[0].split()) for passage in PASSAGE.finditer(text))))


def cell_text(value: object) -> str:
    """A typed cell as a text file would hold it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, NestedText):
        return value.decode(errors="surrogatepass")
    if isinstance(value, int | date):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)
