"""Reads LIBSVM's format: a label, then index:value for each non-zero feature.

Parsed with Polars, because scikit-learn's loader gives no line number in its errors and requires labels.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from svmd.app.data.readers.blocks import Frames
from svmd.app.data.readers.charset import read_text
from svmd.app.data.readers.messages import no_rows
from svmd.app.data.tables.batching import Batching, marking_last
from svmd.app.data.tables.bounds import check_shape
from svmd.app.data.tables.label_spellings import exact_numbers, merge_spellings
from svmd.app.data.tables.labels import ONE_LABEL_A_ROW, Label
from svmd.app.data.tables.table import FileOptions, SparseTable
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.settings import Settings

BATCH_CHARACTERS = 2 << 20
MAX_SPELLINGS = 100_000  # with more different labels, spellings are merged only within each batch
LABEL = r"^([^\s:]+)(?:\s|$)"


def read_libsvm(
    path: Path, options: FileOptions, settings: Settings, batching: Batching
) -> Iterable[SparseTable]:
    texts, warnings = read_text(path, options.encoding, batching)
    parts = batching.store(_read_parts(texts, settings))
    del texts
    if not (width := max(int(X.indices.max(initial=-1)) + 1 for _, X in parts)):
        detail = (
            "The file has no index:value pair. Send LIBSVM rows, or leave format out to have it inferred."
        )
        raise ProblemError("empty_file", detail, field="file")
    lines = Frames(batching.view(lambda: (frame for frame, _ in parts)), batching)
    has_labels = any(frame["label"].count() for frame in lines)
    if any(frame["has_query"].any() for frame in lines):
        message = "The qid of each row was left out: it groups rows for ranking, and is no feature."
        warnings.append(Notice(code="qid_ignored", message=message))
    # Without labels, a blank line is how a row of zeros is written, unless it is at the end of the file.
    last_line = lines.filter(pl.col("comment") | ~pl.col("blank")).tail(1)["line"][0]
    rows = lines.filter(~pl.col("comment"), ~(pl.col("blank") & has_labels), pl.col("line") <= last_line)
    rows = rows.slice(options.skip_rows or 0)
    if not rows.count():
        raise no_rows(skip_rows=options.skip_rows)
    read_labels = _label_reader(rows) if has_labels else None

    def tables() -> Iterator[SparseTable]:
        for (frame, X), kept in zip(parts, rows, strict=True):
            if len(kept):
                X.resize(len(frame), width)
                X.eliminate_zeros()
                chosen = X if len(kept) == len(frame) else X[(kept["line"] - frame["line"][0]).to_numpy()]
                yield SparseTable(chosen, read_labels(kept["label"]) if read_labels else None, warnings)

    return batching.store(tables())


def _read_parts(texts: Iterable[str], settings: Settings) -> Iterator[tuple[pl.DataFrame, csr_array]]:
    """For each block of text, a frame and a matrix with a row for every line."""
    n_lines = 0
    for text, is_last in marking_last(texts):
        source = io.StringIO(text.rstrip() or "\n" if is_last else text, newline=None)
        blocks, frames = [], []
        while batch := source.readlines(BATCH_CHARACTERS):
            check_shape(n_lines + len(batch), 1, settings)
            lines = _split_lines(batch, n_lines)
            blocks.append(_read_pairs(lines, n_lines, settings.max_libsvm_index))
            frames.append(lines.with_columns(has_query=pl.col("pairs").str.starts_with("qid:")).drop("pairs"))
            n_lines += len(batch)
        yield pl.concat(frames), vstack(blocks, format="csr")


def _split_lines(batch: list[str], first: int) -> pl.DataFrame:
    text = pl.col("text").str.replace("#.*", "").str.strip_chars()
    return (
        pl.DataFrame({"text": batch})
        .with_row_index("line", first)
        .select(
            "line",
            comment=pl.col("text").str.contains(r"^\s*#"),
            blank=text == "",
            label=text.str.extract(LABEL),
            pairs=text.str.replace(LABEL, "").str.strip_chars(),
        )
    )


def _read_pairs(lines: pl.DataFrame, first: int, max_index: int) -> csr_array:
    """A row for every line, blank or not, and a column for every index that is allowed."""
    halves = pl.col("pair").str.splitn(":", 2).struct
    pairs = (
        lines.select("line", pair=pl.col("pairs").str.replace(r"^qid:\S+", "").str.extract_all(r"\S+"))
        .filter(pl.col("pair").list.len() > 0)
        .explode("pair")
        .with_columns(
            index=halves.field("field_0").cast(pl.Float64, strict=False),
            value=halves.field("field_1").cast(pl.Float64, strict=False),
        )
    )
    well_formed = pl.col("pair").str.contains("^[0-9]+:") & pl.col("value").is_finite().fill_null(False)
    _refuse_any(pairs, ~well_formed, "Write each feature as index:value, with a finite value, such as 3:0.5.")
    too_high = (
        f"The highest index allowed is {max_index}. Renumber the features, or raise SVMD_MAX_LIBSVM_INDEX."
    )
    _refuse_any(pairs, pl.col("index") > max_index, too_high, "too_many_columns")
    indices = ((pairs["line"] - first).cast(pl.Int32).to_numpy(), pairs["index"].cast(pl.Int32).to_numpy())
    block = csr_array((np.array(pairs["value"]), indices), shape=(len(lines), max_index + 1))
    if block.nnz < len(pairs):  # SciPy summed duplicate indices
        _refuse_any(pairs, ~pl.struct("line", "index").is_first_distinct(), "Give each index once in a line.")
    return block


def _refuse_any(pairs: pl.DataFrame, faulty: pl.Expr, remedy: str, code: str = "unreadable_file") -> None:
    for line, pair in pairs.filter(faulty).select("line", "pair").head(1).iter_rows():
        raise ProblemError(
            code, f"Line {line + 1} of the LIBSVM file has {quote(pair)}. {remedy}", field="file"
        )


def _label_reader(rows: Frames) -> Callable[[pl.Series], list[Label]]:
    """Integers if all are whole numbers, as +1, 01 and 1.0 are. Otherwise text, one spelling to a number."""
    label = pl.col("label")
    faulty = rows.with_row_index().filter(label.is_null() | label.str.contains(",", literal=True))
    for row, line, text in faulty.head(1).select("row", "line", "label").iter_rows():
        fault = "no label, though other lines have one" if text is None else "several labels"
        advice = "Begin each line with one label." if text is None else ONE_LABEL_A_ROW
        detail = f"Line {line + 1} of the LIBSVM file has {fault}. {advice}"
        raise ProblemError("invalid_label", detail, field="file", row=row)
    if all(_are_whole(frame["label"]) for frame in rows):
        return lambda labels: exact_numbers(labels).cast(pl.Int64).to_list()
    known = pl.Series("label", dtype=pl.String)
    for frame in rows:
        labels = pl.concat([known, frame["label"]])
        known = (
            merge_spellings(labels).filter(exact_numbers(labels).is_not_null()).unique(maintain_order=True)
        )
        known = known.head(MAX_SPELLINGS)
    return lambda labels: merge_spellings(pl.concat([known, labels])).slice(len(known)).to_list()


def _are_whole(labels: pl.Series) -> bool:
    numbers = exact_numbers(labels)
    return (numbers == numbers.round()).fill_null(False).all()
