"""Detects a text file's encoding and decodes it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from svmd.app.data.tables.batching import Batching, marking_last
from svmd.app.errors import Notice, ProblemError, quote

# Short files fit many encodings. Given more candidates, chardet misreads Western European text.
LIKELY_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Python has these codecs, but no file is saved in them, and some take quadratic time.
REFUSED_CODECS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "utf-7")
ADVICE = "Save it as UTF-8, or name its `encoding`, such as cp1250, cp1251 or shift_jis."
SHOWN_LETTERS = 10  # on each side of the first that is not ASCII
READ_BYTES = 1 << 20
LINE_END = re.compile(r"\n|\r(?=[^\r\n])")


class _UndecodableError(Exception):
    def __init__(self, offset: int, block: bytes) -> None:
        self.offset, self.block = offset, block


def read_text(path: Path, given: str | None, batching: Batching) -> tuple[Iterable[str], list[Notice]]:
    """The text without a byte-order mark, in one or more blocks of whole lines."""
    blocks: Iterable[str]
    if (n_bytes := batching.n_bytes) is None:
        data = path.read_bytes()
        with _decoding(encoding := given or _detect(data)):
            blocks = [data.decode(encoding).removeprefix("\ufeff")]
    else:
        encoding = _checked_encoding(path, given)
        blocks = batching.view(lambda: _whole_lines(_decoded(path, encoding), n_bytes))
    return blocks, [] if given or codecs.lookup(encoding).name != "cp1252" else _guess_warning(blocks)


def _detect(data: bytes) -> str:
    encoding = chardet.detect(
        data, include_encodings=LIKELY_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding=None
    ).get("encoding")
    if encoding is None:
        detail = f"The file is not text in UTF-8, UTF-16 or cp1252. {ADVICE}"
        raise ProblemError("unreadable_file", detail, field="encoding")
    return encoding


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        if codecs.lookup(encoding).name in REFUSED_CODECS:
            raise LookupError(encoding)
        yield
    except UnicodeDecodeError as error:
        raise _invalid_byte(error.start, encoding) from None
    except (LookupError, ValueError):
        detail = f"{quote(encoding)} is not a text encoding. Try utf-8, utf-16 or cp1252."
        raise ProblemError("invalid_value", detail, field="encoding") from None


def _invalid_byte(offset: int, encoding: str) -> ProblemError:
    detail = f"Byte {offset} of the file is not valid {encoding}. {ADVICE}"
    return ProblemError("unreadable_file", detail, field="encoding")


def _guess_warning(blocks: Iterable[str]) -> list[Notice]:
    """cp1252 is only a guess, so the warning shows the text around the first letter that is not ASCII."""
    text, letter = "", None
    for block in blocks:
        text = (text if letter else text[-SHOWN_LETTERS:]) + block
        if (letter := re.search("[^\0-\x7f]", text)) and letter.end() + SHOWN_LETTERS <= len(text):
            break
    if not letter:
        return []
    sample = quote(text[max(letter.start() - SHOWN_LETTERS, 0) : letter.end() + SHOWN_LETTERS])
    message = f"The file was read as cp1252 (Western European), which gives {sample}. Garbled? {ADVICE}"
    return [Notice(code="encoding_assumed", message=message)]


def _checked_encoding(path: Path, given: str | None) -> str:
    """An encoding that decodes the whole file. If a block fails, it is detected again with that block."""
    evidence = next(_raw_blocks(path), b"")
    encoding, tried = given or _detect(evidence), set()
    while True:
        tried.add(encoding)
        try:
            with _decoding(encoding):
                evidence.decode(encoding, "ignore")  # unlike a codec's decoder, this refuses hex or zlib
                for _ in _decoded(path, encoding):
                    pass
            return encoding
        except _UndecodableError as error:
            evidence += error.block
            if (guess := given or _detect(evidence)) in tried:
                raise _invalid_byte(error.offset, encoding) from None
            encoding = guess


def _raw_blocks(path: Path) -> Iterator[bytes]:
    """Each is extended to the end of a line, since half a character would mislead chardet.

    A block with NUL bytes is probably UTF-16, and is left at its even length.
    """
    with path.open("rb") as file:
        while block := file.read(READ_BYTES):
            yield block if b"\0" in block else block + file.readline(READ_BYTES)


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    name, offset, decoder = codecs.lookup(encoding).name, 0, None
    for block, is_last in marking_last(_raw_blocks(path)):
        if is_first := decoder is None:
            # Without a byte-order mark, these two decode a whole file but not its pieces.
            is_unmarked = name in ("utf-16", "utf-32") and not re.match(rb"\xff\xfe|(\0\0)?\xfe\xff", block)
            decoder = codecs.getincrementaldecoder(f"{name}-le" if is_unmarked else name)()
        assert decoder
        offset += len(block)
        try:
            text = decoder.decode(block, is_last)
        except UnicodeDecodeError as error:
            raise _UndecodableError(offset - len(error.object) + error.start, block) from None
        yield text.removeprefix("\ufeff") if is_first else text


def _whole_lines(texts: Iterable[str], size: int) -> Iterator[str]:
    """The same text, cut at the first line end after every `size` characters."""
    pending: list[str] = []
    n_pending, is_cut = 0, False
    for text in texts:
        start = 0
        while end := LINE_END.search(text, start + max(size - n_pending, 0)):
            yield "".join([*pending, text[start : end.end()]])
            pending, n_pending, start, is_cut = [], 0, end.end(), True
        pending.append(text[start:])
        n_pending += len(text) - start
    if n_pending or not is_cut:
        yield "".join(pending)
