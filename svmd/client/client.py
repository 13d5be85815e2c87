"""The client's methods. Options pass through to the service, which defines and checks them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Literal, Self, TypeAlias, overload
from urllib.parse import quote
from uuid import uuid4

from svmd.client import jobs, predicting, replies
from svmd.client.display import Report
from svmd.client.errors import SvmdError, warn, warned
from svmd.client.files import Destination, path_of, writing
from svmd.client.jobs import Progress
from svmd.client.model import Model
from svmd.client.packing import Payload, pack, pack_file, pack_json, plain_options, row_ids
from svmd.client.replies import Comparison, Dataset, Job
from svmd.client.transport import Transport

PAGE_ITEMS = 1000

ModelReference: TypeAlias = str | replies.Model  # an id, a name, name@3 or name@alias


class Client:
    """A connection to an svmd server. Threads may share it.

    `url` and `key` default to SVMD_URL and SVMD_API_KEY. `timeout` is the longest silence in one request, in
    seconds, and does not limit training. A request that fails for a temporary reason is sent up to `retries`
    more times. Other keywords, such as `verify`, go to `httpx.Client`.

    Wherever a method takes `data`, that is a pandas or Polars frame, an Arrow table, a dense or sparse array,
    a list of dicts, or a file: its path, its bytes or an open stream. Its `options` are those of its route.
    A failed request raises `SvmdError`, and the service's warnings are issued as `SvmdWarning`.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 4,
        **http_options: Any,
    ) -> None:
        self._transport = Transport(url, key, timeout, retries, http_options)
        self.url = self._transport.url

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __deepcopy__(self, memo: object) -> Self:
        """So that a model can be copied, and its copy shares the connection."""
        return self

    def __repr__(self) -> str:
        return f"svmd.Client({self.url!r})"

    # Training

    @overload
    def train(
        self, data: Any = None, y: Any = None, *, wait: Literal[True] = True, **options: Any
    ) -> Model: ...

    @overload
    def train(self, data: Any = None, y: Any = None, *, wait: Literal[False], **options: Any) -> Job: ...

    def train(
        self,
        data: Any = None,
        y: Any = None,
        *,
        wait: bool = True,
        progress: Progress = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Model | Job:
        """Trains on `data`, which may also be a stored Dataset, or a list of them.

        Give the labels as `y`, or name `target`. A model as `like` supplies every option not given.
        Waits for the model, and Ctrl-C cancels the job. `progress` is True or False to force the bar on or
        off, or a function to call with the job. With `wait=False` the job is returned, for `wait`.
        Give an `idempotency_key` to make a whole script safe to run twice.
        """
        job = self._submit("/train", pack(data, y, **options), idempotency_key)
        return self._model_of(jobs.follow(self._transport, job, progress)) if wait else job

    @overload
    def compare(
        self, data: Any = None, y: Any = None, *, wait: Literal[True] = True, **options: Any
    ) -> Comparison: ...

    @overload
    def compare(self, data: Any = None, y: Any = None, *, wait: Literal[False], **options: Any) -> Job: ...

    def compare(
        self,
        data: Any = None,
        y: Any = None,
        *,
        wait: bool = True,
        progress: Progress = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Comparison | Job:
        """Scores several families of model on the same folds. It takes its arguments as `train` does."""
        job = self._submit("/compare", pack(data, y, **options), idempotency_key)
        return _comparison_of(jobs.follow(self._transport, job, progress)) if wait else job

    def wait(self, job: str | Job, *, progress: Progress = None) -> Model | Comparison:
        """Waits for a job as `train` does, and returns what it made."""
        ended = jobs.follow(self._transport, self.get_job(job), progress)
        return _comparison_of(ended) if ended.comparison else self._model_of(ended)

    def get_job(self, job: str | Job) -> Job:
        return self._transport.ask(Job, "GET", f"/jobs/{_segment(job)}")

    def cancel_job(self, job: str | Job) -> Job:
        return self._transport.ask(Job, "POST", f"/jobs/{_segment(job)}/cancel")

    def list_jobs(self, **options: Any) -> list[Job]:
        """Newest first. Like every list, it is whole unless `limit` is given."""
        return self._list(replies.JobPage, "/jobs", options)

    # Using a model

    def predict(
        self,
        model: ModelReference,
        data: Any,
        *,
        keep: Any = None,
        to: Destination | None = None,
        details: bool = False,
        ids: Any = None,
        **options: Any,
    ) -> Any:
        """Predicts each row, and answers in the kind of `data`.

        A frame or a list of dicts gives "prediction" and the model's other answers, after the columns named
        in `keep` (True keeps all). A pandas index is kept. An array gives an array of predictions, or with
        `details` a record array of all the answers. A file gives a Polars frame of its rows and answers.
        A stored Dataset gives a Prediction, which with `least_sure=20` lists the rows to label next.

        With `to`, a path or a binary stream, the rows and answers are written there, and the path is
        returned. Its suffix chooses CSV, Parquet or JSON Lines, unless `output` does.

        With `ids`, one for each row or the name of their column, the server logs the rows for `feedback`.
        """
        scorer = _RemoteScorer(self._transport, _id(model))
        if isinstance(data, Dataset):
            if keep is not None or to is not None or ids is not None:
                raise TypeError("keep, to and ids are for rows that you send. A Dataset gives a Prediction.")
            return warned(scorer.score_matrix(pack(data, **options).fields))
        return predicting.predict(scorer, data, keep=keep, to=to, details=details, ids=ids, **options)

    def feedback(self, model: ModelReference, ids: Any, labels: Any, **options: Any) -> replies.Feedback:
        """Labels rows that were predicted with `ids`. A bare name covers all its versions."""
        fields = plain_options(options | {"labels": labels}) | {"model_id": _id(model), "ids": row_ids(ids)}
        return warned(self._transport.ask(replies.Feedback, "POST", "/feedback", Payload(None, None, fields)))

    def erase(self, ids: Any, model: ModelReference | None = None) -> replies.Erasure:
        """Erases logged rows and their labels, by default from every model's log."""
        fields = {"ids": row_ids(ids), "model_id": None if model is None else _id(model)}
        return self._transport.ask(replies.Erasure, "POST", "/log/erase", Payload(None, None, fields))

    def evaluate(
        self,
        model: ModelReference,
        data: Any = None,
        y: Any = None,
        *,
        against: ModelReference | None = None,
        metric: str | None = None,
        **options: Any,
    ) -> replies.Evaluation:
        """Scores the model on labelled rows, which it takes as `train` does.

        With `against`, the reply's `against` says whether it is better than that model, by `metric`.
        """
        query = plain_options({"against": None if against is None else _id(against), "metric": metric})
        payload = pack(data, y, **options)
        path = _route(_model_path(model, "/evaluate"), payload)
        return warned(self._transport.ask(replies.Evaluation, "POST", path, payload, query=query))

    def drift(self, model: ModelReference, data: Any = None, **options: Any) -> replies.Drift:
        """Compares rows with the model's training rows. They need no labels."""
        payload = pack(data, **options)
        path = _route(_model_path(model, "/drift"), payload)
        return warned(self._transport.ask(replies.Drift, "POST", path, payload))

    def live(self, model: ModelReference, **options: Any) -> replies.Live:
        """Counts, drift and real scores from the model's log. See `since`, `until` and `window`."""
        path = _model_path(model, "/live")
        return warned(self._transport.ask(replies.Live, "GET", path, query=plain_options(options)))

    def explain(self, model: ModelReference, data: Any, **options: Any) -> replies.Explanations:
        """Explains the prediction for each of a few rows, in their order."""
        path, payload = _model_path(model, "/explain"), Payload(None, None, pack_json(data, **options))
        return warned(self._transport.ask(replies.Explanations, "POST", path, payload))

    def diagnostics(self, model: ModelReference, **options: Any) -> replies.Diagnostics:
        path = _model_path(model, "/diagnostics")
        return self._transport.ask(replies.Diagnostics, "GET", path, query=plain_options(options))

    def report(self, model: ModelReference) -> Report:
        return Report(self._transport.send("GET", _model_path(model, "/report")).text)

    def list_held_out(self, model: ModelReference, **options: Any) -> list[replies.HeldOutRow]:
        return self._list(replies.HeldOutPage, _model_path(model, "/held-out"), options)

    def list_curve(self, model: ModelReference, **options: Any) -> list[replies.CurvePoint]:
        return self._list(replies.CurvePage, _model_path(model, "/curve"), options)

    def list_weights(self, model: ModelReference, **options: Any) -> list[replies.FeatureWeight]:
        return self._list(replies.FeatureWeightPage, _model_path(model, "/weights"), options)

    def list_margins(self, model: ModelReference, **options: Any) -> list[replies.RowMargin]:
        return self._list(replies.RowMarginPage, _model_path(model, "/margins"), options)

    # Stored models

    def get_model(self, model: ModelReference) -> Model:
        return self._ask_model("GET", _model_path(model))

    def list_models(self, name: str | None = None, **options: Any) -> list[Model]:
        """Newest first. With `name`, the versions of that name."""
        found = self._list(replies.ModelPage, "/models", options | {"name": name})
        return [Model.of(self, model) for model in found]

    def delete_model(self, model: ModelReference) -> Model:
        return self._ask_model("DELETE", _model_path(model))

    def set_alias(self, model: ModelReference, alias: str, **options: Any) -> Model:
        """Warns if the move may break the alias's callers. With `strict=True`, it is refused."""
        path = _model_path(model, f"/aliases/{_segment(alias)}")
        moved = self._ask_model("PUT", path, query=plain_options(options))
        warn([each for each in moved.warnings if each.code == "incompatible_version"])
        return moved

    def remove_alias(self, model: ModelReference, alias: str) -> replies.Alias:
        return self._transport.ask(replies.Alias, "DELETE", _model_path(model, f"/aliases/{_segment(alias)}"))

    def list_aliases(self, model: ModelReference, **options: Any) -> list[replies.Alias]:
        return self._list(replies.AliasPage, _model_path(model, "/aliases"), options)

    @overload
    def export_model(self, model: ModelReference, to: None = None, **options: Any) -> bytes: ...

    @overload
    def export_model(self, model: ModelReference, to: Destination, **options: Any) -> Path | None: ...

    def export_model(
        self, model: ModelReference, to: Destination | None = None, **options: Any
    ) -> bytes | Path | None:
        """Writes the model to `to` and returns that path, or else returns its bytes. See `format`."""
        content, path = io.BytesIO(), _model_path(model, "/export")
        with writing(content if to is None else to) as sink:
            notices = self._transport.download(sink, "GET", path, query=plain_options(options))
        warn(notices)
        return content.getvalue() if to is None else path_of(to)

    def import_model(
        self,
        file: Any,
        name: str | None = None,
        *,
        range_file: str | Path | bytes | None = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Model:
        """Stores an exported model, or one that LIBSVM trained."""
        if isinstance(range_file, str | Path):
            range_file = Path(range_file).expanduser().read_bytes()
        model = self._ask_model(
            "POST",
            "/models/import",
            payload=pack_file(file, plain_options(options | {"name": name})),
            other_files={} if range_file is None else {"range_file": range_file},
            idempotency_key=idempotency_key or str(uuid4()),
        )
        return warned(model)

    def upload(
        self,
        estimator: object,
        name: str | None = None,
        *,
        feature_names: Sequence[str] | None = None,
        idempotency_key: str | None = None,
    ) -> Model:
        """Serves a fitted svmd or scikit-learn SVM, with the same predictions. Only arrays are sent.

        It may follow a StandardScaler or MinMaxScaler in a Pipeline, and a search stands for its best
        estimator. Anything else raises a ValueError that names it. Frames are matched by `feature_names`,
        which default to the estimator's; without any, by position. OneClassSVM's −1 and 1 become "anomaly"
        and "normal".
        """
        from svmd.client.upload import to_archive  # it loads scikit-learn and the service's model format

        return self.import_model(to_archive(estimator, feature_names), name, idempotency_key=idempotency_key)

    # Datasets

    def create_dataset(
        self, data: Any = None, y: Any = None, *, idempotency_key: str | None = None, **options: Any
    ) -> Dataset:
        """Stores rows once, for many calls of `train`, `compare` and `evaluate`.

        In place of `data`, `feedback` names a model whose labelled logged rows to store.
        """
        payload, key = pack(data, y, **options), idempotency_key or str(uuid4())
        if y is not None:  # it has become a column, and a dataset has no target
            payload.fields.pop("target", None)
        path = _route("/datasets", payload)
        return warned(self._transport.ask(Dataset, "POST", path, payload, idempotency_key=key))

    def get_dataset(self, dataset: str | Dataset) -> Dataset:
        return self._transport.ask(Dataset, "GET", f"/datasets/{_segment(dataset)}")

    def list_datasets(self, **options: Any) -> list[Dataset]:
        return self._list(replies.DatasetPage, "/datasets", options)

    def delete_dataset(self, dataset: str | Dataset) -> Dataset:
        return self._transport.ask(Dataset, "DELETE", f"/datasets/{_segment(dataset)}")

    def _submit(self, path: str, payload: Payload, idempotency_key: str | None) -> Job:
        return jobs.submit(self._transport, _route(path, payload), payload, idempotency_key)

    def _model_of(self, job: Job) -> Model:
        if job.model is None:
            detail = f"The model of the job {job.id} has been deleted. Train it again, with a new key if any."
            raise SvmdError("model_not_found", detail, job_id=job.id)
        return Model.of(self, warned(job.model))

    def _ask_model(self, method: str, path: str, **extra: Any) -> Model:
        return Model.of(self, self._transport.ask(replies.Model, method, path, **extra))

    def _list(self, page_type: Any, path: str, options: dict[str, Any]) -> list[Any]:
        query, items = plain_options(options), list[Any]()
        limit, offset = query.pop("limit", float("inf")), query.pop("offset", 0)
        while True:
            window = {"limit": min(limit - len(items), PAGE_ITEMS), "offset": offset + len(items)}
            page = self._transport.ask(page_type, "GET", path, query=query | window)
            items += page.items
            if not page.items or len(items) >= min(limit, page.total - offset):
                return items


@dataclass(frozen=True)
class _RemoteScorer:
    transport: Transport
    model_id: str

    def score_file(self, payload: Payload, sink: IO[bytes]) -> list[replies.Notice]:
        addressed = replace(payload, fields=payload.fields | {"model_id": self.model_id})
        return self.transport.download(sink, "POST", "/predict/file", addressed)

    def score_matrix(self, fields: dict[str, Any]) -> replies.Prediction:
        payload = Payload(None, None, {"model_id": self.model_id} | fields)
        return self.transport.ask(replies.Prediction, "POST", "/predict", payload)


def _comparison_of(job: Job) -> Comparison:
    assert job.comparison
    return warned(job.comparison)


def _route(path: str, payload: Payload) -> str:
    return path if payload.file is None else f"{path}/file"


def _id(subject: object) -> str:
    if isinstance(subject, replies.Model | Job | Dataset):
        return subject.id
    if not isinstance(subject, str):
        raise TypeError(
            f"Expected an id or a name, or what the client returned, not {type(subject).__name__}."
        )
    return subject


def _segment(subject: object) -> str:
    """A slash or a dot segment would reach another route, even when it is escaped."""
    if "/" in (name := _id(subject)) or not name.strip("."):
        raise ValueError(f"{name!r} is not an id or a name.")
    return quote(name, safe="@")


def _model_path(model: ModelReference, rest: str = "") -> str:
    return f"/models/{_segment(model)}{rest}"
