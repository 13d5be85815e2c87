"""The formats that a model can be exported in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sqlalchemy import Connection

from svmd.app.models.exchange.archive.writing import write_archive
from svmd.app.models.exchange.libsvm.exporting import write_libsvm, write_libsvm_range
from svmd.app.models.exchange.onnx.exporter import export_onnx
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

ExportFormat: TypeAlias = Literal["svmd", "libsvm", "libsvm-range", "onnx"]


@dataclass(frozen=True)
class Exporter:
    """`write` runs in a thread. It raises `not_exportable`, with the reason, if the format falls short."""

    write: Callable[[Connection, Model, Settings], bytes]
    suffix: str


EXPORTERS: dict[ExportFormat, Exporter] = {
    "svmd": Exporter(write_archive, ".svmd"),
    "libsvm": Exporter(write_libsvm, ".model"),
    "libsvm-range": Exporter(write_libsvm_range, ".range"),
    "onnx": Exporter(export_onnx, ".onnx"),
}
