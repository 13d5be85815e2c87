"""The way in. It loads onnx, an optional extra, only when a model is exported."""

from sqlalchemy import Connection

from svmd.app.extras import require_extra
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings


def export_onnx(connection: Connection, model: Model, settings: Settings) -> bytes:
    require_extra("onnx", "Exporting as ONNX")
    from svmd.app.models.exchange.onnx.writing import write_onnx

    return write_onnx(connection, model, settings)
