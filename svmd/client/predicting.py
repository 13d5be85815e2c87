"""Predicts rows of any kind, and gives the answers back as that kind. It works with or without a server."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Protocol

from svmd.client.errors import AnyNotice, warn
from svmd.client.files import Destination, path_of, writing
from svmd.client.packing import Payload, kind_of, pack, pack_table, plain_options, row_ids, to_table
from svmd.client.replies import Prediction
from svmd.client.values import text

OUTPUT_OF_SUFFIX = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
UNWRITTEN_SUFFIXES = (".xlsx", ".xls", ".json", ".gz", ".zip", ".arff", ".svmd")
HEADERLESS_CSV = {"format": "csv", "header": False, "delimiter": "comma", "decimal": ".", "skip_rows": 0}


class Scorer(Protocol):
    def score_file(self, payload: Payload, sink: IO[bytes]) -> Sequence[AnyNotice]:
        """Does what /predict/file does, and writes its reply to `sink`."""

    def score_matrix(self, fields: dict[str, Any]) -> Prediction:
        """Does what /predict does."""


def predict(
    scorer: Scorer,
    data: Any,
    *,
    keep: Any = None,
    to: Destination | None = None,
    details: bool = False,
    ids: Any = None,
    **options: Any,
) -> Any:
    """See `Client.predict`."""
    kind = kind_of(data)
    if kind == "dataset":
        raise TypeError("Pass the rows to predict: a frame, an array, a list of dicts or a path.")
    if options.get("least_sure") is not None:
        raise TypeError("least_sure is for a stored Dataset. Of other rows, sort the answers by distance.")
    if isinstance(ids, str):
        options["id_column"] = ids
    elif ids is not None:
        is_unnamed_table = (
            kind == "dense" and (details or to is not None) and options.get("feature_names") is None
        )
        if kind in ("file", "sparse") or is_unnamed_table:
            raise TypeError(
                "A list of ids goes with a frame, a list of dicts or a dense array, which with details or to "
                "needs feature_names. For a file, give the name of its column of ids."
            )
        options["ids"] = row_ids(ids)
    if to is not None:
        return _to_file(scorer, data, to, options | {"keep": None if keep is True else keep})
    if options.pop("output", None) is not None:
        raise TypeError("output is the format of a file. Name that file with to=.")
    if kind == "file":
        import polars as pl

        keep = None if keep is True else keep
        table, notices = _score(scorer, pack(data, output="parquet", keep=keep, **options))
        warn(notices)
        return pl.from_arrow(table)
    if kind == "records":
        return _predict_records(scorer, data, keep, options)
    if kind not in ("dense", "sparse"):
        return _predict_frame(scorer, data, keep, options)
    if keep is not None:
        raise TypeError("keep names columns, and an array's have no names. Pass a frame.")
    return _predict_array(scorer, data, details, options)


def _to_file(scorer: Scorer, data: Any, to: Destination, options: dict[str, Any]) -> Path | None:
    path = path_of(to)
    if options.get("output") is None:
        if (suffix := path.suffix.lower() if path else "") in UNWRITTEN_SUFFIXES:
            raise ValueError(f"Rows are not written as {suffix}. End the path in .csv, .parquet or .jsonl.")
        options["output"] = OUTPUT_OF_SUFFIX.get(suffix, "csv")
    with writing(to) as sink:
        payload = _pack_dense(data, options) if kind_of(data) == "dense" else pack(data, **options)
        notices = scorer.score_file(payload, sink)
    warn(notices)
    return path


def _predict_frame(scorer: Scorer, frame: Any, keep: Any, options: dict[str, Any]) -> Any:
    from svmd.client.frames import column_name

    kind = kind_of(frame)
    is_lazy = kind == "polars" and hasattr(type(frame), "collect")
    frame = frame.collect() if is_lazy else frame
    table = to_table(frame)
    names = table.column_names
    kept = _kept(keep, names, column_name)
    smallest = min(filter(None, names), key=lambda name: table[name].nbytes, default="")
    payload = pack_table(table, plain_options(options))
    answers = _answers(scorer, payload, kept, smallest)
    if kind == "pandas":
        import pandas as pd

        own = frame.iloc[:, list(map(names.index, kept))].reset_index(drop=True)
        result = pd.concat([own, answers.to_pandas()], axis=1) if kept else answers.to_pandas()
        return result.set_axis(frame.index)
    if kind == "arrow":
        return type(table).from_arrays([*table.select(kept).columns, *answers], kept + answers.column_names)
    import polars as pl

    columns = pl.DataFrame({name: frame.get_column(name) for name in kept} | pl.DataFrame(answers).to_dict())
    return columns.lazy() if is_lazy else columns


def _predict_records(scorer: Scorer, data: Any, keep: Any, options: dict[str, Any]) -> Any:
    payload = pack(data, **options)
    records = [data] if isinstance(data, Mapping) else data
    keys = {text(key): key for key in dict.fromkeys(key for record in records for key in record)}
    kept = _kept(keep, list(keys), text)
    answers = _answers(scorer, payload, kept, next(filter(None, keys), "")).to_pylist()
    rows = [
        {keys[name]: record.get(keys[name]) for name in kept} | answer
        for record, answer in zip(records, answers, strict=True)
    ]
    return rows[0] if isinstance(data, Mapping) else rows


def _predict_array(scorer: Scorer, data: Any, details: bool, options: dict[str, Any]) -> Any:
    import numpy as np

    is_list = isinstance(data, list | tuple)
    if kind_of(data) == "sparse":  # with a label to give back, the reply leaves out the features
        answers = _answers(scorer, pack(data, [0] * data.shape[0], **options), [], "label")
    elif details:
        first = next(iter(plain_options(options).get("feature_names", ())), "column_1")
        answers = _answers(scorer, _pack_dense(data, options), [], first)
    else:
        reply = scorer.score_matrix(pack(data, **options).fields)
        warn(reply.warnings)
        return reply.predictions if is_list else np.array(reply.predictions)
    if not details:
        return np.array(answers["prediction"].to_pylist())
    if is_list:
        return answers.to_pylist()
    return np.rec.fromarrays([column.to_numpy() for column in answers], names=answers.column_names)


def _pack_dense(data: Any, options: dict[str, Any]) -> Payload:
    """As a file, because only /predict/file names each class's column."""
    import pyarrow as pa
    from pyarrow import csv

    from svmd.client.matrices import dense

    X, fields = dense(data), plain_options(options)
    if names := fields.pop("feature_names", None):
        if len(names) != X.shape[1]:
            raise ValueError(f"feature_names has {len(names):,} names for {X.shape[1]:,} columns.")
        return pack_table(pa.Table.from_arrays(list(X.T), names), fields)
    file, table = io.BytesIO(), pa.Table.from_arrays(list(X.T), [""] * X.shape[1])
    csv.write_csv(table, file, csv.WriteOptions(include_header=False))
    file.seek(0)
    return Payload(file, "matrix.csv", HEADERLESS_CSV | fields)


def _kept(keep: Any, names: list[str], spell: Callable[[Any], str]) -> list[str]:
    if keep is None or isinstance(keep, bool):
        return names if keep else []
    is_one = isinstance(keep, str) or not isinstance(keep, Iterable)
    is_one |= isinstance(keep, tuple) and spell(keep) in names  # a label of a MultiIndex
    kept = list(dict.fromkeys(map(spell, [keep] if is_one else keep)))
    if unknown := set(kept).difference(names):
        raise ValueError(f"keep names {min(unknown)!r}, which is not a column.")
    return kept


def _answers(scorer: Scorer, payload: Payload, kept: list[str], placeholder: str) -> Any:
    """The model's columns alone, renamed where they clash with those in `kept`.

    The route always gives back some of the file's columns. If none is wanted, it is asked for `placeholder`.
    """
    echoed = list(filter(None, kept)) or [placeholder]
    payload.fields.update(output="parquet", keep=echoed)
    table, notices = _score(scorer, payload)
    answers = table.select(range(len(echoed), table.num_columns))
    hidden = {"written_as_json"}  # it is about the columns that were just dropped
    if payload.fields.get("header") is False:  # an array, whose columns have only positions
        hidden.add("matched_by_position")
    if not kept and any(notice.code == "answer_renamed" for notice in notices):
        clash = f"{placeholder.strip().casefold()}_2"
        names = [
            name.removesuffix("_2") if name.casefold() == clash else name for name in answers.column_names
        ]
        answers, hidden = answers.rename_columns(names), {*hidden, "answer_renamed"}
    warn([notice for notice in notices if notice.code not in hidden])
    return answers


def _score(scorer: Scorer, payload: Payload) -> tuple[Any, Sequence[AnyNotice]]:
    from pyarrow import parquet

    reply = io.BytesIO()
    notices = scorer.score_file(payload, reply)
    with parquet.ParquetFile(reply) as file:
        return file.read(), notices
