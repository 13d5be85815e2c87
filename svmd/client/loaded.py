"""A model that runs in this process, with the methods of one that a server holds."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Self, SupportsIndex, TypeVar

from pydantic import BaseModel, PrivateAttr, ValidationError

from svmd.app.diagnostics.drift.schemas import DriftFileRequest, DriftRequest
from svmd.app.diagnostics.evaluation.schemas import EvaluateFileRequest, EvaluateRequest
from svmd.app.diagnostics.explanation.schemas import ExplainRequest
from svmd.app.errors import Notice, ProblemError
from svmd.app.http import writing
from svmd.app.http.forms import Form, validate_form
from svmd.app.http.uploads import Upload
from svmd.app.http.validation import choose_one, invalid_body, refuse_given
from svmd.app.local.model import LocalModel
from svmd.app.local.scoring import score_file
from svmd.app.prediction.schemas import PredictFileRequest, PredictRequest
from svmd.app.settings import read_settings
from svmd.client import predicting, replies
from svmd.client.display import Report, model_html, model_text
from svmd.client.errors import SvmdError, warned
from svmd.client.packing import Payload, pack, pack_file, pack_json
from svmd.client.values import form_fields, to_json
from svmd.solver.errors import SolverError

Body = TypeVar("Body", bound=BaseModel)
R = TypeVar("R", bound=BaseModel)


def load(file: Any) -> "LoadedModel":
    """Opens an exported model from its path, its bytes or a stream. It is checked as a server checks it."""
    with _as_client_errors(), _on_disk(pack_file(file, {})) as upload:
        local = LocalModel.open(upload.path, read_settings())
    model = _as_reply(LoadedModel, local.summary)
    model._local = local
    return model


class LoadedModel(replies.Model):
    """Each method takes what the client's does, and gives the same answers, errors and warnings."""

    _local: LocalModel = PrivateAttr()

    def predict(self, data: Any, **options: Any) -> Any:
        with _as_client_errors():
            return predicting.predict(_LocalScorer(self._local), data, **options)

    def evaluate(
        self,
        data: Any = None,
        y: Any = None,
        *,
        against: Any = None,
        metric: str | None = None,
        **options: Any,
    ) -> replies.Evaluation:
        """`against` is another loaded model, or whatever `load` takes."""
        payload, other = pack(data, y, **options), None
        if against is not None:
            other = (against if isinstance(against, LoadedModel) else load(against))._local
        with _as_client_errors(), _request(payload, EvaluateRequest, EvaluateFileRequest) as request:
            return warned(_as_reply(replies.Evaluation, self._local.evaluate(request, other, metric)))

    def drift(self, data: Any = None, **options: Any) -> replies.Drift:
        with _as_client_errors(), _request(pack(data, **options), DriftRequest, DriftFileRequest) as request:
            return warned(_as_reply(replies.Drift, self._local.drift(request)))

    def explain(self, data: Any, **options: Any) -> replies.Explanations:
        with _as_client_errors():
            request = _body(ExplainRequest, pack_json(data, **options))
            return warned(_as_reply(replies.Explanations, self._local.explain(request)))

    def diagnostics(self, *, limit: int = 100, offset: int = 0) -> replies.Diagnostics:
        """`limit` and `offset` choose among the machines."""
        found = self._local.inspected.diagnostics(slice(offset, offset + limit))
        return _as_reply(replies.Diagnostics, found)

    def report(self) -> Report:
        return Report(self._local.report())

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """As its archive, so that it can be sent to another process."""
        return load, (self._local.archive(),)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self.__copy__()  # its arrays never change

    def __repr__(self) -> str:
        return model_text(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return model_html(self, self.diagnostics(limit=0).assessment)


@dataclass(frozen=True)
class _LocalScorer:
    model: LocalModel

    def score_file(self, payload: Payload, sink: IO[bytes]) -> list[Notice]:
        with _on_disk(payload) as upload:
            form = _form(PredictFileRequest, upload, payload.fields | {"model_id": self.model.summary.id})
            return score_file(self.model.served, form, sink, self.model.settings).warnings

    def score_matrix(self, fields: dict[str, Any]) -> replies.Prediction:
        request = _body(PredictRequest, {"model_id": self.model.summary.id} | fields)
        choose_one(request, ("X", "records"))
        refuse_given(request, ["ids"], "only a server keeps a log")
        return replies.Prediction.model_validate_json(writing.to_json(self.model.served.reply_to(request)))


def _as_reply(reply: type[R], found: BaseModel) -> R:
    return reply.model_validate_json(found.model_dump_json())


@contextmanager
def _request(payload: Payload, body: type[Body], form: type[Form]) -> Iterator[Body | Form]:
    if payload.file is None:
        yield _body(body, payload.fields)
    else:
        with _on_disk(payload) as upload:
            yield _form(form, upload, payload.fields)


def _body(schema: type[Body], fields: dict[str, Any]) -> Body:
    try:
        return schema.model_validate_json(to_json(fields))
    except ValidationError as error:
        raise invalid_body(error.errors(include_url=False), list(schema.model_fields)) from None


def _form(schema: type[Form], upload: Upload, fields: dict[str, Any]) -> Form:
    """As on a server, a blank field counts as left out."""
    texts = {name: text for name, text in form_fields(fields).items() if text not in ("", [""])}
    return validate_form(schema, texts | {"file": upload})


@contextmanager
def _on_disk(payload: Payload) -> Iterator[Upload]:
    assert payload.file is not None
    if isinstance(payload.file, Path):
        yield Upload(payload.file, payload.filename, temporary=False)
        return
    with TemporaryDirectory(prefix="svmd-") as folder:
        with (path := Path(folder, "rows")).open("wb") as copy:
            payload.file.seek(0)
            shutil.copyfileobj(payload.file, copy)
        yield Upload(path, payload.filename)


@contextmanager
def _as_client_errors() -> Iterator[None]:
    try:
        yield
    except (ProblemError, SolverError) as error:
        failure = error if isinstance(error, ProblemError) else ProblemError(error.code, str(error))
        raise SvmdError.of(failure.problem.model_dump()) from None
