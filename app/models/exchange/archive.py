"""The svmd format: a zip of model.json (the format number and the summary) and an npz file for each bundle.

The zip's comment is the model's name. The console offers it, but an import never takes it unasked, because
the model would become the newest version of a name that may be serving. 0.1.0 ignores the comment.

An archive is untrusted: every size that it states is checked, and nothing in it is evaluated.
"""

import base64
import io
import json
import math
import re
import zlib
from collections.abc import Iterator
from typing import Any, get_args
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from pydantic import Base64Bytes, BaseModel, Field, NonNegativeInt
from scipy.sparse import csr_array

from svmd.app.db.bundles import CSR_PARTS, MANIFEST, Bundle
from svmd.app.errors import ProblemError, quote
from svmd.app.models.exchange.checks.contents import StrictSchema, parse_json
from svmd.app.models.exchange.errors import ByteBudget, invalid_file, require
from svmd.app.models.format import FORMAT, Part, format_of
from svmd.app.models.parts import ModelParts
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings

DIRECTORY_ENTRY = b"PK\x01\x02"
FIXED_ENTRIES = 100  # the limit on entries, plus one for each column, since a text column has an array
ZIP_FAILURES = (BadZipFile, EOFError, RuntimeError, OSError, OverflowError, ValueError, zlib.error)
NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '(<f[48]|<i[248]|\|[bui]1)', 'fortran_order': (True|False), "
    rb"'shape': \((\d{1,12})(?:,|, (\d{1,12}))\), \} {0,200}\n",
    re.DOTALL,
)
HEADER = "model.json"
PART_FILES: dict[Part, str] = {part: f"{part}.npz" for part in get_args(Part)}


class _Format(BaseModel):
    format: int = Field(strict=True, ge=1, lt=1 << 31)


class _Header(_Format):
    summary: ModelSummary
    # 0.1.0 refuses an entry that it does not know, but ignores a key. So format 1 carries these bundles here.
    held_out: Base64Bytes | None = None
    profile: Base64Bytes | None = None


class _Manifest(StrictSchema):
    facts: dict[str, Any]
    sparse_shapes: dict[str, tuple[NonNegativeInt, NonNegativeInt]]


def read_archive(data: bytes, settings: Settings) -> tuple[ModelSummary, dict[Part, Bundle]]:
    files = dict(_read_entries(data, ByteBudget(settings.max_expanded_bytes), settings))
    require(HEADER in files, f"it is a zip archive without {HEADER}, so svmd did not export it")
    header = files.pop(HEADER)
    if (number := parse_json(_Format, header, HEADER, settings).format) > FORMAT:
        detail = f"The file is in format {number}, and this svmd reads formats up to {FORMAT}. Upgrade svmd."
        raise ProblemError("newer_model_file", detail, field="file")
    stated = parse_json(_Header, header, HEADER, settings)
    summary = stated.summary
    require(not summary.has_rule or number > 1, f"format {number} holds no decision rule")
    require(not summary.parameters.landmarks or number > 1, f"format {number} holds no landmarks")
    if stated.held_out:
        files.setdefault(PART_FILES["held_out"], stated.held_out)
    if stated.profile:
        files.setdefault(PART_FILES["profile"], stated.profile)
    for name in files.keys() - PART_FILES.values():
        raise invalid_file(f"it holds {quote(name)}, which is no part of a model")
    arrays = ByteBudget(settings.max_expanded_bytes)
    return summary, {
        part: _read_bundle(files.pop(name), name, arrays, settings)
        for part, name in PART_FILES.items()
        if name in files
    }


def _read_entries(data: bytes, budget: ByteBudget, settings: Settings) -> Iterator[tuple[str, bytes]]:
    # ZipFile builds an object for every entry before it can be asked how many there are.
    require(data.count(DIRECTORY_ENTRY) <= FIXED_ENTRIES + settings.max_columns, "it has too many entries")
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            require(len(set(archive.namelist())) == len(entries), "two of its entries have one name")
            budget.reserve(sum(max(entry.file_size, entry.compress_size) for entry in entries))
            for entry in entries:
                require(entry.compress_type in (ZIP_STORED, ZIP_DEFLATED), "its compression is not deflate")
                with archive.open(entry) as member:
                    # One more byte reaches the end, where the checksum is tested.
                    yield entry.filename, member.read(entry.file_size + 1)
    except ZIP_FAILURES:
        raise invalid_file("the archive is damaged or cut short. Export it again") from None


def _read_bundle(data: bytes, name: str, budget: ByteBudget, settings: Settings) -> Bundle:
    arrays = {
        entry.removesuffix(".npy"): _read_array(content, f"{quote(entry)} in {name}")
        for entry, content in _read_entries(data, budget, settings)
    }
    require(MANIFEST in arrays, f"{name} has no manifest")
    manifest = parse_json(_Manifest, arrays.pop(MANIFEST).tobytes(), f"the manifest of {name}", settings)
    for key, shape in manifest.sparse_shapes.items():
        place, pieces = f"{quote(key)} in {name}", [f"{key}.{piece}" for piece in CSR_PARTS]
        require(arrays.keys() >= set(pieces), f"{place} lacks one of its three arrays")
        arrays[key] = _checked_csr(*map(arrays.pop, pieces), shape=shape, place=place)
    return Bundle(manifest.facts, arrays)


def _read_array(content: bytes, place: str) -> Any:
    """Parses a .npy file. np.load would allocate whatever shape the header claims."""
    if not (header := NPY_HEADER.match(content)):
        raise invalid_file(f"{place} is not a plain array of numbers")
    dtype, shape = np.dtype(header[1].decode()), [int(size) for size in header.group(3, 4) if size]
    size = math.prod(shape) * dtype.itemsize
    require(size == len(content) - header.end(), f"{place} is not of the size that it claims")
    values = np.frombuffer(content, dtype, offset=header.end()).copy()
    return values.reshape(shape, order="F" if header[2] == b"True" else "C")


def _checked_csr(data: Any, indices: Any, indptr: Any, *, shape: tuple[int, int], place: str) -> csr_array:
    """SciPy does not validate these arrays, and reads out of bounds if they are wrong."""
    reason = f"{place} is not a sound sparse matrix"
    require(all(isinstance(each, np.ndarray) and each.ndim == 1 for each in (data, indices, indptr)), reason)
    require(data.dtype == np.float64 and indices.dtype.kind == indptr.dtype.kind == "i", reason)
    require(len(indptr) == shape[0] + 1 and shape[1] < 1 << 31, reason)
    require(indptr[0] == 0 and indptr[-1] == len(data) == len(indices), reason)
    require((indptr[:-1] <= indptr[1:]).all() and ((indices >= 0) & (indices < shape[1])).all(), reason)
    matrix = csr_array((data, indices, indptr), shape=shape)
    require(matrix.has_canonical_format, reason)
    return matrix


def write_archive(parts: ModelParts, settings: Settings) -> bytes:
    """The same model always gives the same bytes. Its id, version and aliases are left out."""
    number = format_of(parts.model, parts.bundle("preparation"))
    summary = parts.model.model_dump(mode="json", include=set(ModelSummary.model_fields))
    header: dict[str, Any] = {"format": number, "summary": summary}
    held_out = parts.read("held_out") or b""
    if number == 1 and 0 < len(held_out) <= settings.max_json_bytes // 2:
        header["held_out"] = base64.b64encode(held_out).decode()
    elif held_out:
        header["format"] = max(number, 2)
    if header["format"] == 1:
        # A profile that does not fit is left out, since drift can be measured from the sample too.
        profile = parts.read("profile") or b""
        fits = 0 < len(profile) <= settings.max_json_bytes // 2 - len(held_out)
        header["profile"] = base64.b64encode(profile).decode() if fits else None
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.comment = (parts.model.name or "").encode()
        archive.writestr(ZipInfo(HEADER), json.dumps(header, indent=1), ZIP_DEFLATED)
        for part, name in PART_FILES.items():
            if part not in header and (data := parts.read(part)):
                archive.writestr(ZipInfo(name), data, ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()
