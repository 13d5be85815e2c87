"""Reads LIBSVM's format: a label, then index:value for each non-zero feature.

Parsed with Polars, because scikit-learn's loader gives no line number in its errors and requires labels.
"""

import io
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from svmd.app.data.readers.charset import decode
from svmd.app.data.readers.messages import no_rows
from svmd.app.data.tables.bounds import check_shape
from svmd.app.data.tables.labels import ONE_LABEL_A_ROW, Label
from svmd.app.data.tables.table import FileOptions, SparseTable
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.settings import Settings

BATCH_CHARACTERS = 2 << 20
LABEL = r"^([^\s:]+)(?:\s|$)"


def read_libsvm(path: Path, options: FileOptions, settings: Settings) -> SparseTable:
    text, warnings = decode(path.read_bytes(), options.encoding)
    source = io.StringIO(text.rstrip(), newline=None)
    del text  # the source has its own copy
    blocks, labels, has_queries = [], [], False
    n_lines = 0
    while batch := source.readlines(BATCH_CHARACTERS):
        check_shape(n_lines + len(batch), 1, settings)
        lines = _split_lines(batch, n_lines)
        has_queries |= lines["pairs"].str.starts_with("qid:").any()
        blocks.append(_read_pairs(lines, n_lines, settings.max_libsvm_index))
        labels.append(lines.drop("pairs"))
        n_lines += len(batch)
    if not any(block.nnz for block in blocks):
        detail = (
            "The file has no index:value pair. Send LIBSVM rows, or leave format out to have it inferred."
        )
        raise ProblemError("empty_file", detail, field="file")
    X = vstack(blocks, format="csr")
    X.resize(n_lines, X.indices.max() + 1)
    X.eliminate_zeros()
    lines = pl.concat(labels)
    has_labels = lines["label"].is_not_null().any()
    # Without labels, a blank line is how a row of zeros is written.
    rows = lines.filter(~pl.col("comment") & ~(pl.col("blank") & has_labels))
    rows = rows.slice(options.skip_rows or 0)
    if rows.is_empty():
        raise no_rows(skip_rows=options.skip_rows)
    message = "The qid of each row was left out: it groups rows for ranking, and is no feature."
    return SparseTable(
        X if len(rows) == n_lines else X[rows["line"].to_numpy()],
        _read_labels(rows) if has_labels else None,
        warnings + ([Notice(code="qid_ignored", message=message)] if has_queries else []),
    )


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


def _read_labels(rows: pl.DataFrame) -> list[Label]:
    """Integers if all are whole numbers, as +1, 01 and 1.0 are. Otherwise text, one spelling to a number."""
    labels = rows["label"]
    if (faulty := (labels.is_null() | labels.str.contains(",", literal=True)).arg_true()).len():
        row = faulty[0]
        fault = "no label, though other lines have one" if labels[row] is None else "several labels"
        advice = "Begin each line with one label." if labels[row] is None else ONE_LABEL_A_ROW
        detail = f"Line {rows['line'][row] + 1} of the LIBSVM file has {fault}. {advice}"
        raise ProblemError("invalid_label", detail, field="file", row=row)
    numbers = labels.cast(pl.Float64, strict=False)
    is_exact = (numbers.abs() < 2**53).fill_null(False)  # a float cannot tell larger ones apart
    if (is_exact & (numbers == numbers.round())).all():
        return numbers.cast(pl.Int64).to_list()
    spellings = pl.DataFrame({"text": labels, "number": numbers}).filter(is_exact).unique("text")
    plainest = pl.col("text").sort_by(pl.col("text").str.len_bytes(), "text").first().over("number")
    chosen = spellings.select(plainest)["text"]
    return labels.replace(spellings["text"], chosen).to_list()
