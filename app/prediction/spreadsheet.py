"""Writes cells as CSV in which nothing runs as a formula."""

import polars as pl

# A spreadsheet may skip blanks and control characters before it looks for the sign.
FORMULA = r"^[\t\r]|^[\s\p{C}]*[=+\-@＝＋－＠]"
# A signed number as any locale writes it, or a sign alone, which is a common label and mark for a gap.
HARMLESS = (
    r"^ *[+-]?([$€£]?[.,]?[0-9]+([.,'][0-9]+|[ \u00a0\u202f][0-9]{3})*\.?([eE][+-]?[0-9]+)? ?[%$€£]?)? *$"
)
# Some spreadsheets also split at semicolons and tabs, which would start a new cell inside an unquoted one.
NEEDS_QUOTES = r'[",;\t\r\n]'


def header_line(names: list[str]) -> bytes:
    cells = pl.select(_as_field(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()
    return (",".join(cells) + "\n").encode()


def row_lines(cells: pl.DataFrame) -> bytes:
    """Columns of one type are worked on end to end, since each expression compiles its own patterns."""
    fields, height = {column.name: column for column in cells}, cells.height
    for kind in set(cells.dtypes):
        alike = [column for column in cells if column.dtype == kind]
        written = pl.concat(alike, rechunk=True).to_frame().select(_field(pl.first(), kind)).to_series()
        fields |= {column.name: written.slice(at * height, height) for at, column in enumerate(alike)}
    return pl.DataFrame(fields).write_csv(include_header=False, quote_style="never").encode()


def _field(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind == pl.Datetime:
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if kind.is_float():  # -inf would be read as a formula
        return pl.when(column.is_finite()).then(column)
    return _as_field(column) if kind == pl.String else column


def _as_field(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(FORMULA) & ~text.str.contains(HARMLESS)
    text = pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)
    quoted = text.str.replace_all('"', '""', literal=True).str.replace(r"(?s)^(.*)$", '"$1"')
    return pl.when(text.str.contains(NEEDS_QUOTES)).then(quoted).otherwise(text)
