"""Missing-value markers. Some are also real values, so which ones apply depends on the column's kind."""

from collections.abc import Collection

SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#na", "#nv"}
ALWAYS_MISSING = frozenset({"", "?", "n/a", "nan", "null", "(null)", "<na>", "\\n", *SPREADSHEET_ERRORS})
# "None" and "-" can be categories, but they are never numbers or dates.
MISSING_AMONG_NUMBERS = ALWAYS_MISSING | {
    *("na", "n.a.", "n.a", "nat", "-nan", "none", "nil", "missing", "unknown", "undefined", "(blank)"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "??", "0000-00-00", "0000-00-00 00:00:00"),
}
TWO_LETTER_ANSWERS = {"no", "ja", "si", "sí", "ok"}
SALES_REGIONS = {"emea", "apac", "latam"}
MAX_CODE_LENGTH = 5


def na_is_category(keys: Collection[str]) -> bool:
    """Whether NA appears among other short codes, where it may mean Namibia, North America or sodium."""
    if "na" not in keys:
        return False
    others = [key for key in keys if key != "na" and key not in ALWAYS_MISSING]
    if not all(key.isalpha() and len(key) <= MAX_CODE_LENGTH for key in others):
        return False
    return any((len(key) == 2 and key not in TWO_LETTER_ANSWERS) or key in SALES_REGIONS for key in others)
