"""The reply of /predict/file: the uploaded rows, with the prediction columns appended."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import Request
from fastapi.responses import StreamingResponse

from svmd.app.data.readers.files import unpacked
from svmd.app.data.tables.batching import WHOLE
from svmd.app.data.tables.table import Table
from svmd.app.http.warnings import WARNINGS_HEADER, warnings_header
from svmd.app.learning.tasks.answers import Answers
from svmd.app.prediction.file_log import read_ids, to_records
from svmd.app.prediction.logged import log_rows
from svmd.app.prediction.output.files import read_rows, write_scores
from svmd.app.prediction.output.formats import open_writer
from svmd.app.prediction.schemas import MODEL_HEADER, PredictFileRequest
from svmd.app.prediction.serving import ServedModel
from svmd.app.settings import Settings
from svmd.solver.matrices import Matrix

MEMORY_BYTES = 8 << 20  # a longer reply waits on disk
BLOCK_BYTES = 1 << 20


def predict_to_file(
    request: Request, model: ServedModel, form: PredictFileRequest, settings: Settings
) -> StreamingResponse:
    """The whole reply is written first, so a failure is a Problem, and the headers have every warning."""
    preparation, options = model.preparation, form.file_options()
    with unpacked(form.file.path, settings) as plain:
        rows = read_rows(
            plain, form.file.filename, options, settings, preparation, form.output, form.same_dialect, WHOLE
        )
    form.file.discard()  # the reply may need the disk
    table = next(iter(rows.tables))  # it is read whole
    ids = read_ids(table, form.id_column) if form.id_column else None
    answers: list[Answers] = []

    def predict(X: Matrix) -> Answers:
        answers.append(model.predict(X))
        return answers[-1]

    with ExitStack() as on_failure:
        file = on_failure.enter_context(SpooledTemporaryFile(MEMORY_BYTES))
        writer = open_writer(form.output, file, rows.dialect)
        warnings = write_scores(rows, preparation, predict, model.answerer.labels, form.keep or (), writer)
        on_failure.pop_all()
    if ids and form.id_column and isinstance(table, Table):
        log_rows(request, model, ids, to_records(table, form.id_column, model), answers[0])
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
