"""Detects a file's format from its first bytes. The file name is only a tie-breaker."""

import re
import zipfile
from pathlib import Path, PurePosixPath

from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.table import Format

HEAD_BYTES = 1 << 20
SAMPLED_LINES = 20
READABLE = "CSV, xlsx, Parquet, JSON Lines, ARFF or LIBSVM"
UNPACK = "Unpack it and send the table itself, plain or gzipped."
EXPORT = f"Send a table as {READABLE}."

# Files that are sent by mistake: (magic bytes, description, remedy).
UNSUPPORTED = [
    (rb"%PDF-\d", "a PDF document", EXPORT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP|BM.{4}\0{4}", "an image", EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an old (.xls) or encrypted Office file", "Save it as xlsx, with no password."),
    (rb"\x1f\x8b", "gzipped twice", UNPACK),
    (rb"BZh\d1AY&SY", "compressed with bzip2", UNPACK),
    (rb"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (rb"\x28\xb5\x2f\xfd", "compressed with Zstandard", UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ][0 ][0\0]", "an archive", UNPACK),
    (rb"SQLite format 3\0", "a SQLite database", EXPORT),
    (rb"ARROW1\0\0", "an Arrow (Feather) file", EXPORT),
    (rb"\x93NUMPY", "a NumPy array", EXPORT),
    (rb"\x89HDF", "an HDF5 file", EXPORT),
    (rb"\x80[\x04\x05]\x95", "a Python pickle", EXPORT),
    (rb"(\xef\xbb\xbf)?\s*<(?i:!doctype html|html[\s>]|\?xml\s)", "a web page or XML", EXPORT),
    (
        rb"version https://git-lfs",
        "a Git LFS pointer",
        "Run git lfs pull, and send the file that it fetches.",
    ),
]
FORMAT_OF_SUFFIX: dict[str, Format] = {
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".arff": "arff",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
}
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')
JSON_COMMENT = re.compile(r"(?:^|(?<=\r))[ \t]*+(?:#|//|```|~~~)[^\r\n]*+", re.MULTILINE)
ARFF_START = re.compile(r"(?i)@(relation|attribute)\s")
LIBSVM_LINE = re.compile(r"([-+.\d][-+.,\deE]*+(\s++|$))?(qid:\d++\s*+)?(\d++:[-+.\w]++(\s++|$))*+")
LIBSVM_PAIR = re.compile(r"(^|\s)\d++:[-+.\d]")


def read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def binary_format(path: Path) -> Format | None:
    """Parquet or xlsx, or None for what may be text. Other known kinds of file are refused."""
    head = read_head(path)
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _check_is_workbook(path)
        return "xlsx"
    for start, kind, remedy in UNSUPPORTED:
        if re.match(start, head, re.DOTALL):
            raise unreadable(f"The file is {kind}. {remedy}")
    return None


def text_format(path: Path, filename: str | None) -> Format:
    # The syntax of every format is ASCII, so dropping other bytes works for both UTF-8 and UTF-16.
    head = read_head(path).translate(None, bytes([0, *range(128, 256)])).decode("ascii")
    lines = [line for line in map(str.strip, head.splitlines()) if line]
    named = FORMAT_OF_SUFFIX.get(PurePosixPath((filename or "").lower().removesuffix(".gz")).suffix)
    bare = JSON_COMMENT.sub("", head).lstrip()
    if JSON_START.match(bare) or (named == "jsonl" and bare.startswith(("{", "["))):
        return "jsonl"
    first = next((line for line in lines if not line.startswith("%")), "")
    if ARFF_START.match(first) or (named == "arff" and first.startswith("@")):
        return "arff"
    rows = [line.partition("#")[0] for line in lines if not line.startswith("#")]
    if any(map(LIBSVM_PAIR.search, rows)) and (named == "libsvm" or _is_libsvm(rows[:SAMPLED_LINES])):
        return "libsvm"
    return "csv"


def _is_libsvm(rows: list[str]) -> bool:
    """Half the lines must match, including the first: one that does not is probably a CSV header."""
    fits = [LIBSVM_LINE.fullmatch(row) is not None for row in rows]
    return fits[0] and 2 * sum(fits) >= len(fits)


def _check_is_workbook(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.lower().replace("\\", "/") for name in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise unreadable(
            "The file is a damaged or incomplete workbook or zip archive. Save it again."
        ) from None
    if "xl/workbook.xml" in members:
        return
    if members & {"[content_types].xml", "content.xml"}:
        raise unreadable(
            "The file is an office document, but no xlsx workbook. Save the table as xlsx or CSV."
        )
    raise unreadable(f"The file is a zip archive. {UNPACK}")
