"""Turns the caller's rows and options into a request. A library is imported only for data of its kind."""

import io
import os
import shutil
import sys
import weakref
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal, TypeAlias

from svmd.client.catalog import LIST_OPTIONS, MAX_EXPLAINED_ROWS, TEXT_OPTIONS
from svmd.client.errors import SvmdError
from svmd.client.replies import Dataset
from svmd.client.values import plain, text, to_json

Kind: TypeAlias = Literal["pandas", "polars", "arrow", "records", "dense", "sparse", "file", "dataset"]
FRAMES = ("pandas", "polars", "arrow")
# Options with a value for each row. Each is sent as a column of the table, named by this other option.
COLUMN_OPTIONS = {
    "y": "target",
    "sample_weight": "weight_column",
    "groups": "group_column",
    "ids": "id_column",
}


@dataclass(frozen=True)
class Payload:
    """With a file, `fields` are those of a /file route's form. Without one, they are a JSON body."""

    file: Path | IO[bytes] | None
    filename: str | None
    fields: dict[str, Any]


def kind_of(data: Any) -> Kind:
    if isinstance(data, str | os.PathLike | bytes):
        return "file"
    is_list = isinstance(data, list | tuple) and len(data) and isinstance(data[0], Dataset)
    if data is None or is_list or isinstance(data, Dataset):
        return "dataset"
    if _is(data, "pandas", "DataFrame"):
        return "pandas"
    if _is(data, "polars", "DataFrame", "LazyFrame"):
        return "polars"
    if _is(data, "pyarrow", "Table"):
        return "arrow"
    if _is(data, "scipy.sparse", "sparray", "spmatrix"):
        return "sparse"
    if _is(data, "pandas", "Series") or _is(data, "polars", "Series"):
        raise TypeError("A Series could be a row or a column. Pass a frame: frame[[name]], or frame[:1].")
    if isinstance(data, list | tuple):
        return "records" if data and isinstance(data[0], Mapping) else "dense"
    if isinstance(data, Mapping):
        return "records"
    if hasattr(data, "read"):
        return "file"
    if hasattr(data, "__array__"):
        return "dense"
    raise TypeError(
        f"Pass a pandas or Polars frame, an array, a list of dicts or a path, not {type(data).__name__}."
    )


def _is(data: Any, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(data, tuple(getattr(loaded, name) for name in classes))


def pack(data: Any, y: Any = None, **options: Any) -> Payload:
    """`y` holds the labels, or names their column."""
    kind = kind_of(data)
    if isinstance(y, str):
        if options.get("target") is not None:
            raise TypeError("Name the target once: as y or as target.")
        y, options["target"] = None, y
    if kind == "pandas":
        options = _with_column_names(data, options)
    label_name = getattr(y, "name", None)
    fields = plain_options(options | {"y": _flat(y)})
    if kind in FRAMES:
        return pack_table(to_table(data), fields, label_name)
    if kind == "records":
        return _pack_records(to_records(data), fields, label_name)
    if kind == "dataset" and isinstance(data, list | tuple):
        return Payload(None, None, fields | {"dataset_ids": [dataset.id for dataset in data]})
    if kind == "dataset":
        return Payload(None, None, fields | ({"dataset_id": data.id} if data else {}))
    if kind == "file":
        if y is not None:
            raise TypeError("A file holds its own labels. Name their column with target=, and leave out y.")
        return pack_file(data, fields)
    from svmd.client.matrices import dense, to_libsvm

    if kind == "dense":
        return Payload(None, None, fields | {"X": dense(data).tolist()})
    if (labels := fields.pop("y", None)) is not None:
        _check_length("y", labels, data.shape[0])
    return Payload(to_libsvm(data, labels), "matrix.libsvm", {"format": "libsvm"} | fields)


def pack_json(data: Any, **options: Any) -> dict[str, Any]:
    """The body for /explain, which takes no file."""
    kind = kind_of(data)
    if kind in ("file", "dataset"):
        raise TypeError("Pass the rows themselves: a frame, an array or a list of dicts.")
    rows = to_table(data) if kind in FRAMES else data
    # The service would refuse them too, but only after a large table had been turned into JSON.
    n_rows = rows.shape[0] if kind == "sparse" else 1 if isinstance(rows, Mapping) else len(rows)
    if n_rows > MAX_EXPLAINED_ROWS:
        detail = f"There are {n_rows:,} rows, and {MAX_EXPLAINED_ROWS} are explained at a time. Send fewer."
        raise SvmdError("reply_too_large", detail)
    if kind == "records":
        return plain_options(options) | {"records": to_records(rows)}
    if kind in FRAMES:
        from svmd.client.frames import to_dicts

        return plain_options(options) | {"records": to_dicts(rows)}
    return pack(rows.toarray() if kind == "sparse" else rows, **options).fields


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """None leaves an option out. The service checks the rest, so a new option needs no change here."""
    fields = {}
    for name, given in options.items():
        if given is None:
            continue
        if name in ("like", "feedback"):  # a model stands for its id
            given = getattr(given, "id", given)
        if (value := plain(given)) is None:
            raise ValueError(f"{name} is {given!r}. Give a finite number, or leave it out.")
        if name in LIST_OPTIONS and not isinstance(value, list):
            value = [value]
        if name in TEXT_OPTIONS:  # such as positive_class=1, or ignore=[0, 1]
            value = list(map(text, value)) if isinstance(value, list) else text(value)
        fields[name] = value
    return fields


def row_ids(ids: Any) -> list[str]:
    """A whole number is the same id whether it is held as an integer or as a float."""
    values = plain(ids)
    if not isinstance(values, list):
        values = [values]
    if None in values:
        raise ValueError(f"ids has a gap at row {values.index(None)}. Give each row an id.")
    return [text(int(each) if isinstance(each, float) and each.is_integer() else each) for each in values]


def to_table(frame: Any) -> Any:
    from svmd.client.frames import from_pandas, from_polars

    kind = kind_of(frame)
    if kind == "polars":
        return from_polars(frame.lazy().collect())
    if kind == "pandas":
        return from_pandas(frame)
    index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
    return frame.drop_columns([name for name in index if name in frame.column_names])


def to_records(data: Any) -> list[dict[str, Any]]:
    if isinstance(data, Mapping):
        record = plain(data)
        if record and all(isinstance(value, list) for value in record.values()):
            raise TypeError("A dict of lists could be columns or one row. Pass a frame, or a list of dicts.")
        return [record]
    for row, record in enumerate(data):
        if not isinstance(record, Mapping):
            raise TypeError(f"Row {row} is a {type(record).__name__}, but the first row is a dict.")
    return list(map(plain, data))


def pack_table(table: Any, fields: dict[str, Any], label_name: Any = None) -> Payload:
    from svmd.client.frames import from_values, to_parquet

    if not table.num_columns or not table.num_rows:
        raise ValueError(f"The frame has no {'rows' if table.num_columns else 'columns'}.")
    for name, values in _take_columns(fields, table.column_names, table.num_rows, label_name).items():
        table = table.append_column(name, from_values(values))
    return Payload(to_parquet(table), "frame.parquet", fields)


def _pack_records(records: list[dict[str, Any]], fields: dict[str, Any], label_name: Any) -> Payload:
    names = {name for record in records for name in record}
    for name, values in _take_columns(fields, names, len(records), label_name).items():
        for record, value in zip(records, values, strict=True):
            record[name] = value
    # The service may take a file's only object for a whole table, so one row is wrapped in a table.
    lines = records if len(records) > 1 else [{"records": records}]
    file = io.BytesIO(b"\n".join(map(to_json, lines)))
    return Payload(file, "records.jsonl", {"format": "jsonl"} | fields)


def _take_columns(
    fields: dict[str, Any], names: Collection[str], n_rows: int, label_name: Any
) -> dict[str, list[Any]]:
    """Takes COLUMN_OPTIONS out of `fields` as new columns, and puts those columns' names in."""
    columns = {}
    for source, option in COLUMN_OPTIONS.items():
        if (values := fields.pop(source, None)) is None:
            continue
        if option in fields:
            raise TypeError(f"Give {source} or {option}, not both.")
        _check_length(source, values, n_rows)
        name = label_name if source == "y" and label_name and isinstance(label_name, str) else source
        if name == label_name and name in names:
            raise ValueError(
                f"The rows already have y's column, {name!r}. Pass target={name!r} in its place."
            )
        while name.casefold() in map(str.casefold, names):
            name += "_"
        fields[option], columns[name] = name, values
    return columns


def _flat(y: Any) -> Any:
    """A frame or an array of one column stands for that column."""
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2:
        return y
    if shape[1] != 1:
        raise ValueError(f"y has {shape[1]} columns. Give one label for each row.")
    return [label for (label,) in plain(y)]


def _check_length(name: str, values: Any, n_rows: int) -> None:
    if not isinstance(values, list):
        raise TypeError(f"{name} needs a value for each row.")
    if len(values) != n_rows:
        raise ValueError(f"{name} has {len(values):,} values for {n_rows:,} rows. Give one for each.")


def _with_column_names(frame: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Spells the options' column labels as the frame's columns are spelt in its file."""
    from svmd.client.frames import column_name

    labels, spelt = set(frame.columns), dict(options)
    only_in_index = set(frame.index.names) - labels
    for option in TEXT_OPTIONS.intersection(options):
        value = options[option]
        if isinstance(value, tuple) and value in labels:
            spelt[option] = column_name(value)
        elif option in LIST_OPTIONS and isinstance(value, Collection) and not isinstance(value, str):
            spelt[option] = list(map(column_name, value))
        elif option.endswith(("target", "_column")) and isinstance(value, str) and value in only_in_index:
            raise ValueError(
                f"{option} names {value!r}, which is in the index, and the index is not sent. "
                f"Pass frame.reset_index({value!r})."
            )
    return spelt


def pack_file(source: Any, fields: dict[str, Any]) -> Payload:
    """A stream or a pipe is copied to a temporary file, so that a retry can read it again."""
    if isinstance(source, bytes):
        return Payload(io.BytesIO(source), "data", fields)
    if isinstance(source, str | os.PathLike):
        if (path := Path(source).expanduser()).is_file():
            return Payload(path, path.name, fields)
        with path.open("rb") as pipe:
            return pack_file(pipe, fields)
    if isinstance(source, io.TextIOBase):
        return pack_file(source.read().encode(), fields)
    copy = TemporaryFile()  # noqa: SIM115 (it is closed with the payload)
    name = getattr(source, "name", None)
    payload = Payload(copy, Path(name).name if isinstance(name, str) and name else "data", fields)
    weakref.finalize(payload, copy.close)
    shutil.copyfileobj(source, copy)
    copy.seek(0)
    return payload
