"""Scores a file without a server, as /predict/file does, in memory that does not grow with its length."""

from typing import IO, NamedTuple

from svmd.app.data.readers.files import limits_for, unpacked
from svmd.app.data.tables.batching import Batching
from svmd.app.errors import Notice
from svmd.app.http.validation import refuse_given
from svmd.app.prediction.output.files import read_rows, write_scores
from svmd.app.prediction.output.formats import open_writer
from svmd.app.prediction.schemas import PredictFileRequest
from svmd.app.prediction.serving import ServedModel
from svmd.app.settings import Settings

BATCH_BYTES = 1 << 20
WHOLE_FORMATS_HELP = "It is scored in batches, kept in TMPDIR, but xlsx or one JSON document is read whole."


class Scored(NamedTuple):
    n_rows: int
    warnings: list[Notice]


def score_file(
    model: ServedModel,
    form: PredictFileRequest,
    sink: IO[bytes],
    settings: Settings,
    batch_bytes: int = BATCH_BYTES,
) -> Scored:
    """The file is read more than once, so it must not be a pipe. After an error `sink` may hold some rows."""
    refuse_given(form, ["id_column"], "only a server keeps a log")
    preparation, batching = model.preparation, Batching(batch_bytes)
    name, options = form.file.filename, form.file_options()
    with unpacked(form.file.path, limits_for(batching, settings)) as path:
        rows = read_rows(path, name, options, settings, preparation, form.output, form.same_dialect, batching)
        writer, keep = open_writer(form.output, sink, rows.dialect), form.keep or ()
        warnings = write_scores(rows, preparation, model.predict, model.answerer.labels, keep, writer)
    return Scored(sum(rows.sizes), warnings)
