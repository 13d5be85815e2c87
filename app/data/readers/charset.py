"""Detects a text file's encoding and decodes it."""

import codecs
import re

import chardet

from svmd.app.errors import Notice, ProblemError, quote

# Short files fit many encodings. Given more candidates, chardet misreads Western European text.
LIKELY_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Python has these codecs, but no file is saved in them, and some take quadratic time.
REFUSED_CODECS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "utf-7")
ADVICE = "Save it as UTF-8, or name its `encoding`, such as cp1250, cp1251 or shift_jis."


def decode(data: bytes, given: str | None) -> tuple[str, list[Notice]]:
    """Returns the text without a byte-order mark. cp1252 is only a guess, so it comes with a warning."""
    encoding = given or chardet.detect(
        data, include_encodings=LIKELY_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding=None
    ).get("encoding")
    if encoding is None:
        detail = f"The file is not text in UTF-8, UTF-16 or cp1252. {ADVICE}"
        raise ProblemError("unreadable_file", detail, field="encoding")
    try:
        if codecs.lookup(encoding).name in REFUSED_CODECS:
            raise LookupError(encoding)
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        detail = f"Byte {error.start} of the file is not valid {encoding}. {ADVICE}"
        raise ProblemError("unreadable_file", detail, field="encoding") from None
    except (LookupError, ValueError):
        detail = f"{quote(encoding)} is not a text encoding. Try utf-8, utf-16 or cp1252."
        raise ProblemError("invalid_value", detail, field="encoding") from None
    if not given and codecs.lookup(encoding).name == "cp1252" and (letter := re.search("[^\0-\x7f]", text)):
        sample = quote(text[max(letter.start() - 10, 0) : letter.end() + 10])
        message = f"The file was read as cp1252 (Western European), which gives {sample}. Garbled? {ADVICE}"
        return text, [Notice(code="encoding_assumed", message=message)]
    return text, []
