"""Scores a file without a server, as /predict/file does, in memory that does not grow with its length."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from svmd.app.data.readers.files import limits_for, unpacked
from svmd.app.data.tables.batching import Batching
from svmd.app.data.tables.table import FileOptions
from svmd.app.errors import Notice
from svmd.app.prediction.output.files import read_rows, write_scores
from svmd.app.prediction.output.formats import Output, open_writer
from svmd.app.prediction.serving import ServedModel
from svmd.app.settings import Settings

BATCH_BYTES = 1 << 20
WHOLE_FORMATS_HELP = "It is scored in batches, kept in TMPDIR, but xlsx or one JSON document is read whole."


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
    batch_bytes: int = BATCH_BYTES,
) -> Scored:
    """`sink` stays open. After an error it may hold some of the rows."""
    filename = filename or (source.name if isinstance(source, Path) else None)
    preparation, batching = model.preparation, Batching(batch_bytes)
    with _on_disk(source) as path, unpacked(path, limits_for(batching, settings)) as plain:
        rows = read_rows(plain, filename, options, settings, preparation, output, same_dialect, batching)
        writer = open_writer(output, sink, rows.dialect)
        warnings = write_scores(rows, preparation, model.predict, model.answerer.labels, keep, writer)
    return Scored(sum(rows.sizes), warnings)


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
