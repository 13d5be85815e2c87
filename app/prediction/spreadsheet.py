"""Writes CSV that is safe from formula injection when a spreadsheet opens it."""

import polars as pl

# A spreadsheet may skip blanks and control characters before the = + - or @ that starts a formula.
FORMULA = r"^[\t\r]|^[\s\p{C}]*[=+\-@＝＋－＠]"
# A signed number as any locale writes it, or a lone sign, a common label or missing-value marker.
SAFE_NUMBER = (
    r"^ *[+-]?([$€£]?[.,]?[0-9]+([.,'][0-9]+|[ \u00a0\u202f][0-9]{3})*\.?([eE][+-]?[0-9]+)? ?[%$€£]?)? *$"
)
# Some spreadsheets also split at semicolons and tabs, which would start a new cell inside an unquoted one.
NEEDS_QUOTES = r'[",;\t\r\n]'


def header_line(names: list[str]) -> bytes:
    cells = pl.select(_as_field(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()
    return (",".join(cells) + "\n").encode()


def row_lines(cells: pl.DataFrame) -> bytes:
    """Concatenates the columns of each type first, because Polars compiles a regex for each expression."""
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
    is_formula = text.str.contains(FORMULA) & ~text.str.contains(SAFE_NUMBER)
    text = pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    quoted = text.str.replace_all('"', '""', literal=True).str.replace(r"(?s)^(.*)$", '"$1"')
    return pl.when(text.str.contains(NEEDS_QUOTES)).then(quoted).otherwise(text)
