"""The marks that stand for a missing value. Some are also words, so the column decides."""

from collections.abc import Collection

SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#na", "#nv"}
ALWAYS_MISSING = frozenset({"", "?", "n/a", "nan", "null", "(null)", "<na>", "\\n", *SPREADSHEET_ERRORS})
# "None" is a kind of garage and "-" a test result, but neither is a number or a date.
MISSING_AMONG_NUMBERS = ALWAYS_MISSING | {
    *("na", "n.a.", "n.a", "nat", "-nan", "none", "nil", "missing", "unknown", "undefined", "(blank)"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "??", "0000-00-00", "0000-00-00 00:00:00"),
}
TWO_LETTER_ANSWERS = {"no", "ja", "si", "sí", "ok"}
SALES_REGIONS = {"emea", "apac", "latam"}
LONGEST_CODE = 5


def na_is_category(keys: Collection[str]) -> bool:
    """Whether NA stands among other short codes, as Namibia, North America and sodium do."""
    if "na" not in keys:
        return False
    others = [key for key in keys if key != "na" and key not in ALWAYS_MISSING]
    if not all(key.isalpha() and len(key) <= LONGEST_CODE for key in others):
        return False
    return any((len(key) == 2 and key not in TWO_LETTER_ANSWERS) or key in SALES_REGIONS for key in others)
