"""The reply of /predict/file: the uploaded rows, with the prediction columns appended."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi.responses import StreamingResponse

from svmd.app.data.readers.files import read_file
from svmd.app.data.readers.verbatim import read_verbatim
from svmd.app.data.tables.table import Table
from svmd.app.http.validation import refuse_given
from svmd.app.http.warnings import WARNINGS_HEADER, warnings_header
from svmd.app.prediction.output.formats import input_dialect, open_writer
from svmd.app.prediction.output.scoring import score_table
from svmd.app.prediction.schemas import MODEL_HEADER, PredictFileRequest
from svmd.app.prediction.serving import ServedModel
from svmd.app.settings import Settings

MEMORY_BYTES = 8 << 20  # a longer reply waits on disk
BLOCK_BYTES = 1 << 20


def predict_to_file(model: ServedModel, form: PredictFileRequest, settings: Settings) -> StreamingResponse:
    """The whole reply is written first, so a failure is a Problem, and the headers have every warning."""
    if form.output != "csv":
        refuse_given(form, ["same_dialect"], "only output=csv has a separator and a decimal mark")
    path, filename, options = form.file.path, form.file.filename, form.file_options()
    preparation = model.preparation
    table = read_file(path, filename, options, settings, preparation.columns, preparation.text_column)
    verbatim = dialect = None
    if isinstance(table, Table) and form.output != "csv":
        verbatim = read_verbatim(path, filename, options, settings, table)
    elif isinstance(table, Table) and form.same_dialect:
        dialect = input_dialect(path, options, settings, table)
    form.file.discard()  # the reply may need the disk
    batch, warnings = score_table(
        table, model.preparation, model.predict, model.answerer.labels, form.keep or (), verbatim
    )
    with ExitStack() as on_failure:
        file = on_failure.enter_context(SpooledTemporaryFile(MEMORY_BYTES))
        writer = open_writer(form.output, file, dialect)
        writer.write(batch)
        warnings = writer.finish() + warnings
        on_failure.pop_all()
    headers = {
        MODEL_HEADER: model.id,
        WARNINGS_HEADER: warnings_header(warnings),
        "Content-Disposition": f'attachment; filename="predictions.{form.output}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_blocks(file), headers=headers, media_type=writer.media_type)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while block := file.read(BLOCK_BYTES):
            yield block
