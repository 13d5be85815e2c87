"""Yes and no, as JSON, databases, surveys and spreadsheets in several languages write them."""

from collections.abc import Collection

YES = ("true", "yes", "1", "wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "sí", "sim")
NO = ("false", "no", "0", "falsch", "nein", "faux", "non", "falso", "não")
WORDS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
LETTER_PAIRS = ({"y": True, "n": False}, {"t": True, "f": False})
BOOLEANS = WORDS | LETTER_PAIRS[0] | LETTER_PAIRS[1]


def are_booleans(keys: Collection[str]) -> bool:
    """Whether each category says yes or no. Letters of both pairs, such as t and n, are codes."""
    return any(all(key in WORDS or key in letters for key in keys) for letters in LETTER_PAIRS)
