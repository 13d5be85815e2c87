"""Writes a model as an archive. The same model always gives the same bytes."""

import io
import json
from typing import get_args
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from sqlalchemy import Connection

from svmd.app.db import blobs
from svmd.app.models import store
from svmd.app.models.format import FORMAT, Part
from svmd.app.models.schemas import Model, ModelSummary
from svmd.app.settings import Settings

HEADER = "model.json"
PART_FILES: dict[Part, str] = {part: f"{part}.npz" for part in get_args(Part)}


def write_archive(connection: Connection, model: Model, settings: Settings) -> bytes:
    summary = model.model_dump(mode="json", include=set(ModelSummary.model_fields))
    header = json.dumps({"format": FORMAT, "summary": summary}, indent=1)
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(ZipInfo(HEADER), header, ZIP_DEFLATED)
        for part, name in PART_FILES.items():
            if data := blobs.read(connection, model.id, part):
                archive.writestr(ZipInfo(name), data, ZIP_DEFLATED, compresslevel=1)
    store.get(connection, model.id)  # had it been deleted meanwhile, parts would be missing
    return file.getvalue()
