"""The formats that a model can be exported in."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from sqlalchemy import Connection

from svmd.app.extras import require_extra
from svmd.app.models.exchange.archive import write_archive
from svmd.app.models.exchange.libsvm.exporting import write_libsvm, write_libsvm_range
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

ExportFormat: TypeAlias = Literal["svmd", "libsvm", "libsvm-range", "onnx"]


def export_onnx(connection: Connection, model: Model, settings: Settings) -> bytes:
    require_extra("onnx", "Exporting as ONNX")
    from svmd.app.models.exchange.onnx.writing import write_onnx

    return write_onnx(connection, model, settings)


# Each format's writer and file suffix. A writer raises `not_exportable` if its format cannot hold the model.
EXPORTERS: dict[ExportFormat, tuple[Callable[[Connection, Model, Settings], bytes], str]] = {
    "svmd": (write_archive, ".svmd"),
    "libsvm": (write_libsvm, ".model"),
    "libsvm-range": (write_libsvm_range, ".range"),
    "onnx": (export_onnx, ".onnx"),
}
