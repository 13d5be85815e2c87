"""Validates a JSON body against a pydantic model, in memory that is bounded by the size of the body.

pydantic builds a tree of the whole document first, which takes up to 100 times the size of the text. So long
lists and objects are validated piece by piece. pydantic then validates an abridged document, in which each of
them is replaced by its first invalid piece, or else by a valid one. That gives the same errors.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from types import UnionType
from typing import Annotated, Any, TypeAlias, TypeVar, Union, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import PydanticKnownError, from_json

from svmd.app.data.tables.batched_list import Batch, BatchedList
from svmd.app.data.tables.matrix import read_matrix
from svmd.app.errors import ProblemError
from svmd.app.http.pieces import BEFORE_ITEM, PIECE_BYTES, Cutter, Piece

Body = TypeVar("Body", bound=BaseModel)
Error: TypeAlias = dict[str, Any]

BATCHED_FIELDS = frozenset({"X", "y", "records", "sample_weight", "inputs", "data"})
WHOLE_BYTES = 1 << 20  # a longer body is always cut
VALUE_BYTES, CONTAINER_BYTES = 80, 400  # the memory that pydantic takes for each, at most
OBJECT_BYTES = 200  # the memory of a small Python list or dict
TIMES_ALLOWED, BYTES_ALLOWED = 10, 8 << 20  # what either may add up to, for the size of the body
MAX_MIN_LENGTH = 2  # no schema asks a list for more items than this
MAX_DEPTH = 210  # just beyond pydantic's own limit, whose error is then reported
CLOSING = {b"[": b"]", b"{": b"}"}
NOT_BLANK = re.compile(rb"[^ \t\r\n]")
UNUSED = object()  # the annotation of a value that only has to be valid JSON


class InvalidBodyError(Exception):
    """pydantic's errors, with their positions in the whole body."""

    def __init__(self, errors: list[Error]) -> None:
        self.errors = errors


def validate_json(schema: type[Body], text: bytes) -> Body:
    """The long lists in BATCHED_FIELDS are returned as a `BatchedList`."""
    if len(text) <= PIECE_BYTES or (
        len(text) <= WHOLE_BYTES
        and VALUE_BYTES * text.count(b",") + CONTAINER_BYTES * _containers(text) <= _allowance(text)
    ):
        return _validate(schema, text)
    return validate_in_pieces(schema, text)


def validate_in_pieces(schema: type[Body], text: bytes, piece_bytes: int = PIECE_BYTES) -> Body:
    if (opening := BEFORE_ITEM.match(text)) is None:  # a single value
        return _validate(schema, text)
    reader = _Reader(text, piece_bytes, schema.model_config.get("allow_inf_nan", True))
    try:
        reading = reader.read(opening.end(), len(text), schema, batched=False)
    except _SyntaxError:
        return _validate(schema, reader.blanked())
    try:
        body = _validate(schema, reading.abridged)
    except InvalidBodyError as failure:
        raise InvalidBodyError([reading.locate(error) for error in failure.errors]) from None
    reading.fill(body)
    return body


def _validate(schema: type[Body], text: bytes) -> Body:
    try:
        return schema.model_validate_json(text)
    except ValidationError as error:
        raise InvalidBodyError(list(map(dict, error.errors(include_url=False)))) from None


def _containers(text: bytes) -> int:
    return text.count(b"[") + text.count(b"{")


def _allowance(text: bytes) -> int:
    return TIMES_ALLOWED * len(text) + BYTES_ALLOWED


class _SyntaxError(Exception):
    pass


@dataclass
class _Reading:
    """A long list or object."""

    abridged: bytes
    value: Any = None  # all of it, unless it is invalid or is a model
    inner: dict[str | int, "_Reading"] = field(default_factory=dict)  # the long values in `abridged`
    skipped: int = 0  # the items of a list that come before those in `abridged`
    too_long: dict[str, Any] | None = None  # the context of that error, if the list has too many items

    def fill(self, parsed: Any) -> Any:
        """Given what pydantic made of `abridged`, returns the whole value."""
        if self.value is not None:
            return self.value
        for name, reading in self.inner.items():
            setattr(parsed, str(name), reading.fill(getattr(parsed, str(name))))
        return parsed

    def locate(self, error: Error) -> Error:
        """Translates an error in `abridged` into the error in the whole value."""
        reading: _Reading | None = self
        location = []
        for step in error["loc"]:
            location.append(step + reading.skipped if reading and isinstance(step, int) else step)
            reading = reading.inner.get(step) if reading else None
        if reading and reading.too_long and error["type"] == "list_type":
            message = PydanticKnownError("too_long", reading.too_long).message()
            error = error | {"type": "too_long", "msg": message, "input": [None]}
        return error | {"loc": tuple(location)}


class _Reader:
    def __init__(self, text: bytes, piece_bytes: int, allow_inf_nan: bool) -> None:
        self._text, self._cutter, self._allow_inf_nan = text, Cutter(text, piece_bytes), allow_inf_nan
        self._valid: list[tuple[Piece, bytes]] = []  # the pieces so far, each with a short replacement
        self._object_bytes = self._depth = 0

    def read(self, opening: int, limit: int, annotation: Any, batched: bool) -> _Reading:
        bracket = self._text[opening : opening + 1]
        kind, max_length = _container_type(annotation, list if bracket == b"[" else dict)
        pieces = self._pieces(opening, limit)
        if kind is UNUSED:
            filled = [self._read_unused(piece, bracket) for piece in pieces]
            return _Reading(b"{}" if bracket == b"{" else b"[0]" if any(filled) else b"[]")
        if get_origin(kind) is list:
            return self._read_list(pieces, get_args(kind)[0], max_length, batched)
        if get_origin(kind) is dict:
            return self._read_dict(pieces, get_args(kind)[1])
        return self._read_model(pieces, kind)

    def blanked(self) -> bytes:
        """The text with little left before its first syntax error, which keeps its line and column."""
        parts, end = [], 0
        for piece, replacement in self._valid:
            if lines := self._text.count(b"\n", piece.start, piece.end):
                columns = piece.end - self._text.rindex(b"\n", piece.start, piece.end) - 1
                replacement += b"\n" * lines + b" " * columns
            else:
                replacement = replacement.ljust(piece.end - piece.start)
            parts += [self._text[end : piece.start], replacement]
            end = piece.end
        return b"".join([*parts, memoryview(self._text)[end:]])

    def _pieces(self, opening: int, limit: int) -> Iterator[Piece]:
        """The caller checks the syntax within each piece, and this checks the syntax around them."""
        bracket, pieces = self._text[opening : opening + 1], self._cutter.cut(opening, limit)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _SyntaxError
        for piece in pieces:
            is_blank = not NOT_BLANK.search(self._text, piece.start, piece.end)
            if is_blank and len(pieces) > 1:
                raise _SyntaxError
            yield piece
            if not is_blank and piece.inner is None and piece is not pieces[-1]:
                self._valid.append((piece, b"0" if bracket == b"[" else b'"":0'))
        self._depth -= 1
        end = pieces[-1].end
        if end == limit or self._text[end:limit].rstrip(b" \t\r\n") != CLOSING[bracket]:
            raise _SyntaxError

    def _read_unused(self, piece: Piece, bracket: bytes) -> bool:
        if piece.inner is None:
            return bool(_parse(self._wrap(piece, bracket)))
        if bracket == b"{":
            self._key(piece)
        self.read(piece.inner, piece.end, UNUSED, batched=False)
        return True

    def _read_list(
        self, pieces: Iterator[Piece], item: Any, max_length: int | None, batched: bool
    ) -> _Reading:
        adapter = _adapter(list, item, self._allow_inf_nan)
        whole: Any = BatchedList() if batched else []
        length, valid, invalid = 0, list[bytes](), None
        for piece in pieces:
            inner = None
            if piece.inner is None:
                text = self._wrap(piece, b"[")
            else:  # what is inside an untyped value is a cell, and its readers need plain lists
                wanted = UNUSED if invalid else item
                inner = self.read(piece.inner, piece.end, wanted, batched and item is not Any)
                text = b"[%s]" % inner.abridged
            items, bad_index = (None, 0) if invalid else _try(adapter, text)
            if items is None:
                if not invalid:
                    invalid = _Reading(text, inner={0: inner} if inner else {}, skipped=length)
                    if max_length is not None and length + bad_index < max_length:
                        max_length = None  # pydantic stops at this item
                length += len(_parse(text))
                continue
            if length < MAX_MIN_LENGTH:
                valid.append(text[1:-1])
            length += len(items)
            if max_length is not None and length > max_length:
                continue
            if inner:
                items = [inner.fill(items[0])]
            if batched:
                whole.add(items.copy if inner else self._batch(piece, item, items), len(items))
            else:
                self._count_objects(text if item is Any else b"")
                whole += items
        if max_length is not None and length > max_length:
            context = {"field_type": "List", "max_length": max_length, "actual_length": length}
            return _Reading(b"0", too_long=context)
        return invalid or _Reading(b"[%s]" % b",".join(valid), whole if length else [])

    def _read_dict(self, pieces: Iterator[Piece], member: Any) -> _Reading:
        adapter = _adapter(dict, member, self._allow_inf_nan)
        whole: dict[str, Any] = {}
        invalid = None
        for piece in pieces:
            inner = None
            if piece.inner is None:
                text = self._wrap(piece, b"{")
            else:
                self._key(piece)
                inner = self.read(piece.inner, piece.end, member, batched=False)
                text = b"{%s%s}" % (self._text[piece.start : piece.inner], inner.abridged)
            if (members := _try(adapter, text)[0]) is None:
                invalid = invalid or _Reading(text)
            elif not invalid:
                self._count_objects(text)
                whole |= {key: inner.fill(value) for key, value in members.items()} if inner else members
        return invalid or _Reading(b"{}", whole)

    def _read_model(self, pieces: Iterator[Piece], model: type[BaseModel]) -> _Reading:
        """Keeps the last piece that sets each field, and the first that has an unknown one."""
        kept: dict[str | None, tuple[int, bytes]] = {}
        inner: dict[str | int, _Reading] = {}
        for piece in pieces:
            if piece.inner is None:
                text = self._text[piece.start : piece.end]
                names = list(_parse(b"{%s}" % text))
                inner = {name: reading for name, reading in inner.items() if name not in names}
            else:
                names = [name := self._key(piece)]
                known = model.model_fields.get(name)
                annotation = known.rebuild_annotation() if known else UNUSED
                reading = self.read(piece.inner, piece.end, annotation, name in BATCHED_FIELDS)
                text = self._text[piece.start : piece.inner] + reading.abridged
                inner |= {name: reading} if known else {}
            for name in names:
                if name in model.model_fields:
                    kept[name] = piece.start, text
                else:
                    kept.setdefault(None, (piece.start, text))
        return _Reading(b"{%s}" % b",".join(text for _, text in sorted(set(kept.values()))), inner=inner)

    def _batch(self, piece: Piece, item: Any, items: list[Any]) -> Batch:
        if item is float:
            return np.array(items)
        if items and _container_type(item, list)[0] == list[float]:
            with suppress(ProblemError):  # ragged rows are reported later, when all of them are known
                return read_matrix(items)
        return partial(_parse_items, _adapter(list, item, self._allow_inf_nan), self._text, piece)

    def _wrap(self, piece: Piece, bracket: bytes) -> bytes:
        return b"".join([bracket, memoryview(self._text)[piece.start : piece.end], CLOSING[bracket]])

    def _key(self, piece: Piece) -> str:
        (key,) = _parse(b"{%s0}" % self._text[piece.start : piece.inner])
        return str(key)

    def _count_objects(self, text: bytes) -> None:
        """Counts the lists and objects inside a long cell, which cannot stay in batches."""
        self._object_bytes += OBJECT_BYTES * (_containers(b"".join(text.split(b'"')[::2])) - 1)
        if self._object_bytes > _allowance(self._text):
            detail = (
                "A record or label holds too many nested lists and objects. Send each row as a flat record."
            )
            raise ProblemError("too_many_cells", detail)


def _parse(text: bytes) -> Any:
    try:
        return from_json(text)
    except ValueError:
        raise _SyntaxError from None


def _parse_items(adapter: TypeAdapter[Any], text: bytes, piece: Piece) -> list[Any]:
    items: list[Any] = adapter.validate_json(b"[%s]" % text[piece.start : piece.end])
    return items


def _try(adapter: TypeAdapter[Any], text: bytes) -> tuple[Any, Any]:
    """Returns (the value, None), or (None, the index or key of the first invalid item)."""
    try:
        return adapter.validate_json(text), None
    except ValidationError as failure:
        error = failure.errors(include_url=False, include_input=False)[0]
        if error["type"] == "json_invalid":
            raise _SyntaxError from None
        return None, error["loc"][0]


@cache
def _adapter(container: Any, item: Any, allow_inf_nan: bool) -> TypeAdapter[Any]:
    kind = container[item] if container is list else container[str, item]
    annotation: Any = Annotated[kind, Field(fail_fast=True)]
    config = ConfigDict(strict=True, allow_inf_nan=allow_inf_nan)
    return TypeAdapter(annotation, config=config)


def _container_type(annotation: Any, container: Any) -> tuple[Any, int | None]:
    """The type that reads a `list` or a `dict` here, or UNUSED if there is none; and its greatest length."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return (list[Any] if container is list else dict[str, Any]), None
    if origin is Annotated:
        constraints = FieldInfo.from_annotation(annotation).metadata
        lengths = (each.max_length for each in constraints if hasattr(each, "max_length"))
        kind, max_length = _container_type(arguments[0], container)
        return kind, next(lengths, max_length)
    if origin in (Union, UnionType):
        choices = (_container_type(choice, container) for choice in arguments)
        return next((choice for choice in choices if choice[0] is not UNUSED), (UNUSED, None))
    is_model = origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if origin is container or (is_model and container is dict) else UNUSED, None
