"""RE2 patterns that match every spelling of a key of svmd.app.data.columns.categories.

Unlike /predict, they miss exponents, ligatures and invisible characters inside a word.
"""

import re
import unicodedata
from collections.abc import Iterable

from svmd.app.data.columns.cells import INVISIBLE

SPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]"
HIDDEN = "".join(rf"\x{{{code:x}}}" for code in INVISIBLE)
PADDING = f"(?:{SPACE}|[{HIDDEN}])*"
NUMBER = re.compile(r"(-?)(0|[1-9]\d*)(?:\.(\d*[1-9]))?", re.ASCII)
DATETIME = re.compile(r"(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d))?", re.ASCII)
LOOK_ALIKES = {"'": "’", "-": "−"}
FULL_WIDTH = 0xFEE0  # from a printable ASCII character to its wide form


def spelling_pattern(keys: Iterable[str], written: Iterable[str] = ()) -> str:
    """Matches the spellings of any of the keys, and the `written` ones whatever their form."""
    forms = [_spellings(key) for key in keys] + ["".join(map(_escape, text)) for text in written]
    return f"(?i){PADDING}(?:{'|'.join(forms)}){PADDING}"


def exact_pattern(key: str, written: str) -> str:
    """Matches the spellings of a `cased_key`."""
    stop = r"\.?" if key[-1:].isalnum() else ""
    return f"{PADDING}(?:{''.join(map(_variants, key))}{stop}|{''.join(map(_escape, written))}){PADDING}"


def _spellings(key: str) -> str:
    forms = ["".join(map(_variants, re.findall("ss|.", key, re.DOTALL)))]
    if number := NUMBER.fullmatch(key):
        forms.append(_number(*number.groups("")))
    elif (moment := DATETIME.fullmatch(key)) and moment[2] != "00:00:00":
        forms.append(rf"{moment[1]}(?:t|{SPACE}+){moment[2] or '00:00:00'}(?:\.0+)?")
    return f"(?:{'|'.join(forms)})" + (r"\.?" if key[-1:].isalnum() else "")


def _number(minus: str, whole: str, fraction: str) -> str:
    sign = "[-−+]?" if (whole, fraction) == ("0", "") else "[-−]" if minus else r"\+?"
    # Three digits after a comma may be thousands, so they make another category.
    lengths = [n for n in (1, 2) if n >= len(fraction)]
    commas = [fraction.ljust(n, "0") for n in lengths] + [fraction.ljust(4, "0") + "0*"]
    decimals = rf"(?:\.{fraction or 0}0*|,(?:{'|'.join(commas)}))"
    return sign + whole + decimals + ("" if fraction else "?")


def _variants(piece: str) -> str:
    if piece == " ":
        return f"{SPACE}+"
    if piece == "ss":
        return f"(?:{_variants('s') * 2}|ß)"
    forms = {piece, unicodedata.normalize("NFD", piece), LOOK_ALIKES.get(piece, piece)}
    if "!" <= piece <= "~":
        forms.add(chr(ord(piece) + FULL_WIDTH))
    return f"(?:{'|'.join(''.join(map(_escape, form)) for form in sorted(forms))})"


def _escape(character: str) -> str:
    return character if character.isascii() and character.isalnum() else rf"\x{{{ord(character):x}}}"
