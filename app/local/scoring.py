"""Scores a file without a server, as /predict/file does."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from svmd.app.data.readers.files import read_file
from svmd.app.data.readers.verbatim import read_verbatim
from svmd.app.data.tables.table import FileOptions, Table
from svmd.app.errors import Notice
from svmd.app.prediction.output.formats import Output, input_dialect, open_writer
from svmd.app.prediction.output.scoring import score_table
from svmd.app.prediction.serving import ServedModel
from svmd.app.settings import Settings

WHOLE_FORMATS_HELP = "An xlsx workbook or a single JSON document is read whole."


class Scored(NamedTuple):
    n_rows: int
    warnings: list[Notice]


def score_file(
    model: ServedModel,
    source: Path | IO[bytes],
    sink: IO[bytes],
    options: FileOptions,
    settings: Settings,
    output: Output = "csv",
    keep: Sequence[str] = (),
    same_dialect: bool = False,
    filename: str | None = None,
) -> Scored:
    """`sink` stays open. After an error it may hold some of the rows."""
    filename = filename or (source.name if isinstance(source, Path) else None)
    preparation = model.preparation
    with _on_disk(source) as path:
        table = read_file(path, filename, options, settings, preparation.columns, preparation.text_column)
        verbatim = dialect = None
        if isinstance(table, Table) and output != "csv":
            verbatim = read_verbatim(path, filename, options, settings, table)
        elif isinstance(table, Table) and same_dialect:
            dialect = input_dialect(path, options, settings, table)
    batch, warnings = score_table(table, preparation, model.predict, model.answerer.labels, keep, verbatim)
    writer = open_writer(output, sink, dialect)
    writer.write(batch)
    return Scored(table.n_rows, writer.finish() + warnings)


@contextmanager
def _on_disk(source: Path | IO[bytes]) -> Iterator[Path]:
    """A pipe is copied, because a file is read more than once."""
    if not isinstance(source, Path):
        with TemporaryDirectory(prefix="svmd-") as folder:
            with (copy := Path(folder) / "input").open("wb") as file:
                shutil.copyfileobj(source, file)
            yield copy
    elif source.is_file():
        yield source
    else:
        with source.open("rb") as pipe, _on_disk(pipe) as copy:
            yield copy
