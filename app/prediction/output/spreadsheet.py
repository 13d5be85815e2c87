"""Writes CSV that is safe from formula injection when a spreadsheet opens it."""

from dataclasses import dataclass
from typing import IO

import polars as pl

from svmd.app.data.tables.labels import label_text
from svmd.app.data.tables.stacking import stack, stackable
from svmd.app.errors import Notice, counted, listing, quote
from svmd.app.prediction.output.batch import Batch, Column, Labels, Writer

# A spreadsheet may skip blanks and control characters before the = + - or @ that starts a formula.
FORMULA = r"^[\t\r]|^[\s\p{C}]*[=+\-@＝＋－＠]"
# A signed number as any locale writes it, or a lone sign, a common label or missing-value marker.
SAFE_NUMBER = (
    r"^ *[+-]?([$€£]?[.,]?[0-9]+([.,'][0-9]+|[ \u00a0\u202f][0-9]{3})*\.?([eE][+-]?[0-9]+)? ?[%$€£]?)? *$"
)
# Some spreadsheets also split at semicolons and tabs, which would start a new cell inside an unquoted one.
NEEDS_QUOTES = r'[",;\t\r\n]'
# Where commas do not separate, one before a digit starts no formula, and 1,5 is left as it was sent.
NEEDS_QUOTES_BUT_NUMBERS = r'[";\t\r\n]|,([^0-9]|$)'
USUAL_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class CsvDialect:
    separator: str = ","
    decimal: str = "."
    marked_encoding: str | None = None  # written with a byte-order mark; None is UTF-8 without one


class CsvWriter(Writer):
    def __init__(self, file: IO[bytes], dialect: CsvDialect | None = None) -> None:
        super().__init__(file)
        self._dialect = dialect = dialect or CsvDialect()
        self._encoding = dialect.marked_encoding or "utf-8"
        self.media_type = f"text/csv; charset={self._encoding.removesuffix('-le').removesuffix('-be')}"
        self._has_header = False
        self._n_escaped = 0
        self._escaped: dict[str, str] = {}  # for each column that had a formula, the first

    def write(self, batch: Batch) -> None:
        if not self._has_header:
            self._has_header = True
            names = self._fields(pl.Series(batch.names, dtype=pl.String), batch.names)
            mark = "\ufeff" if self._dialect.marked_encoding else ""
            self._put(mark + self._dialect.separator.join(names) + "\n")
        for columns in batch.chunks():
            self._put(self._lines(batch.names, list(map(self._series, columns))))

    def finish(self) -> list[Notice]:
        if not self._escaped:
            return []
        message = (
            f"An apostrophe was put before {counted(self._n_escaped, 'cell')} of "
            f"{listing([*map(quote, self._escaped)])}, such as {quote(next(iter(self._escaped.values())))}, "
            "which a spreadsheet would run as a formula. For unchanged values, send output=parquet or jsonl."
        )
        return [Notice(code="formula_escaped", message=message)]

    def _put(self, text: str) -> None:
        self.file.write(text.encode(self._encoding))

    def _series(self, column: Column) -> pl.Series:
        if isinstance(column, Labels):
            texts = [
                label_text(label).replace(".", self._dialect.decimal if type(label) is float else ".")
                for label in column.classes
            ]
            return pl.Series(texts, dtype=pl.String).gather(column.positions)
        assert isinstance(column, pl.Series)
        return column

    def _lines(self, names: list[str], columns: list[pl.Series]) -> str:
        """Stacks the columns of each type first, because Polars compiles a regex for each expression."""
        fields, height = list(columns), len(columns[0])
        for places in stackable(columns):
            written = self._fields(stack([columns[at] for at in places]), [names[at] for at in places])
            for number, at in enumerate(places):
                fields[at] = written.slice(number * height, height).alias(str(at))
        frame, separator = pl.DataFrame(fields), self._dialect.separator
        if separator in USUAL_SEPARATORS:
            return frame.write_csv(include_header=False, quote_style="never", separator=separator)
        return "".join(separator.join(row) + "\n" for row in frame.iter_rows())  # Polars takes only one byte

    def _fields(self, cells: pl.Series, names: list[str]) -> pl.Series:
        """`cells` has the columns of these names end to end."""
        cells, separator = cells.alias(""), self._dialect.separator
        if cells.dtype == pl.String:
            cells = self._escape(cells, names)
        else:
            if cells.dtype == pl.Datetime:
                cells = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
            elif cells.dtype.is_float():  # -inf would be read as a formula
                cells = pl.select(pl.when(cells.is_finite()).then(cells)).to_series()
                if self._dialect.decimal != ".":
                    cells = cells.cast(pl.String).str.replace(".", self._dialect.decimal, literal=True)
            if separator in USUAL_SEPARATORS and separator != self._dialect.decimal:
                return cells
        return _quoted(cells.cast(pl.String), separator)

    def _escape(self, cells: pl.Series, names: list[str]) -> pl.Series:
        places = cells.str.contains(FORMULA).arg_true()
        if len(places):
            places = places.filter(~cells.gather(places).str.contains(SAFE_NUMBER))
        if not len(places):
            return cells
        self._n_escaped += len(places)
        columns = places // (len(cells) // len(names))
        for first in columns.arg_unique():
            self._escaped.setdefault(names[columns[first]], cells[places[first]])
        return cells.clone().scatter(places, "'" + cells.gather(places))


def _quoted(cells: pl.Series, separator: str) -> pl.Series:
    pattern = NEEDS_QUOTES if separator == "," else rf"{NEEDS_QUOTES_BUT_NUMBERS}|\x{{{ord(separator):x}}}"
    if separator not in USUAL_SEPARATORS:  # a run of spaces would hide a gap, and = would start its line
        cells, pattern = cells.fill_null(""), f"{pattern}|^$"
    text = pl.first()
    quoted = text.str.replace_all('"', '""', literal=True).str.replace(r"(?s)^(.*)$", '"$1"')
    return (
        cells.to_frame().select(pl.when(text.str.contains(pattern)).then(quoted).otherwise(text)).to_series()
    )
