"""The words for true and false in JSON, databases, surveys and spreadsheets of several languages."""

from collections.abc import Collection

YES = ("true", "yes", "1", "wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "sí", "sim")
NO = ("false", "no", "0", "falsch", "nein", "faux", "non", "falso", "não")
WORDS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
LETTER_PAIRS = ({"y": True, "n": False}, {"t": True, "f": False})
BOOLEANS = WORDS | LETTER_PAIRS[0] | LETTER_PAIRS[1]


def are_booleans(keys: Collection[str]) -> bool:
    """Whether every key is a boolean. Letters from different pairs, such as t and n, are codes instead."""
    return any(all(key in WORDS or key in letters for key in keys) for letters in LETTER_PAIRS)
