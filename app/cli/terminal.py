"""Writes text that may hold a user's labels or cells, with the control codes in it escaped."""

import codecs
import io
import re
import shutil
import textwrap
from typing import IO, Any, TextIO

# Control codes, the separators that end a line, and the marks that reorder one.
CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
IN_A_LINE = re.compile(rf"[{CONTROLS}\t\n\r]")
IN_A_TABLE = re.compile(rf"[{CONTROLS}]|\r(?!\n)")
MAX_WIDTH = 100


def printable(text: str, controls: re.Pattern[str] = IN_A_LINE) -> str:
    return controls.sub(lambda found: ascii(found[0])[1:-1], text)


def write_lines(stream: TextIO, *lines: str) -> None:
    """At a terminal, long lines wrap between words. Elsewhere each stays whole, for grep."""
    shown = list(map(printable, lines))
    if stream.isatty():
        width = min(shutil.get_terminal_size().columns, MAX_WIDTH)
        shown = [textwrap.fill(line, width, subsequent_indent="  ", break_on_hyphens=False) for line in shown]
    text = "".join(f"{line}\n" for line in shown)
    stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
    stream.flush()


class TerminalSink(io.RawIOBase):
    """A binary file that shows the rows written to it."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(printable(self._decoder.decode(bytes(data)), IN_A_TABLE).encode())
        return len(data)
