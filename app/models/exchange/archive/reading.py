"""Opens an untrusted archive. No size that it claims is believed, and nothing in it is evaluated."""

import io
import math
import re
import zlib
from collections.abc import Iterator
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt
from scipy.sparse import csr_array

from svmd.app.db.bundles import CSR_PARTS, MANIFEST, Bundle
from svmd.app.errors import ProblemError, quote
from svmd.app.models.exchange.archive.writing import HEADER, PART_FILES
from svmd.app.models.exchange.checks.contents import Exact, parse_json
from svmd.app.models.exchange.errors import Allowance, refusal, require
from svmd.app.models.format import FORMAT, Part
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings

DIRECTORY_ENTRY = b"PK\x01\x02"
FIXED_ENTRIES = 100  # each text column adds one
ZIP_FAILURES = (BadZipFile, EOFError, RuntimeError, OSError, OverflowError, ValueError, zlib.error)
NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '(<f[48]|<i[248]|\|[bui]1)', 'fortran_order': (True|False), "
    rb"'shape': \((\d{1,12})(?:,|, (\d{1,12}))\), \} {0,200}\n",
    re.DOTALL,
)


class _Format(BaseModel):
    format: int = Field(strict=True, ge=1, lt=1 << 31)


class _Header(_Format):
    summary: ModelSummary


class _Manifest(Exact):
    facts: dict[str, Any]
    sparse_shapes: dict[str, tuple[NonNegativeInt, NonNegativeInt]]


def read_archive(data: bytes, settings: Settings) -> tuple[ModelSummary, dict[Part, Bundle]]:
    files = dict(_members(data, Allowance(settings.max_expanded_bytes), settings))
    require(HEADER in files, f"it is a zip archive without {HEADER}, so svmd did not export it")
    header = files.pop(HEADER)
    if (number := parse_json(_Format, header, HEADER, settings).format) > FORMAT:
        detail = f"The file is in format {number}, and this svmd reads formats up to {FORMAT}. Upgrade svmd."
        raise ProblemError("newer_model_file", detail, field="file")
    summary = parse_json(_Header, header, HEADER, settings).summary
    for name in files.keys() - PART_FILES.values():
        raise refusal(f"it holds {quote(name)}, which is no part of a model")
    arrays = Allowance(settings.max_expanded_bytes)
    return summary, {
        part: _bundle(files.pop(name), name, arrays, settings)
        for part, name in PART_FILES.items()
        if name in files
    }


def _members(data: bytes, allowance: Allowance, settings: Settings) -> Iterator[tuple[str, bytes]]:
    # ZipFile builds an object for every entry before it can be asked how many there are.
    require(data.count(DIRECTORY_ENTRY) <= FIXED_ENTRIES + settings.max_columns, "it has too many entries")
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            require(len(set(archive.namelist())) == len(entries), "two of its entries have one name")
            allowance.claim(sum(max(entry.file_size, entry.compress_size) for entry in entries))
            for entry in entries:
                require(entry.compress_type in (ZIP_STORED, ZIP_DEFLATED), "its compression is not deflate")
                with archive.open(entry) as member:
                    # One more byte reaches the end, where the checksum is tested.
                    yield entry.filename, member.read(entry.file_size + 1)
    except ZIP_FAILURES:
        raise refusal("the archive is damaged or cut short. Export it again") from None


def _bundle(data: bytes, name: str, allowance: Allowance, settings: Settings) -> Bundle:
    arrays = {
        entry.removesuffix(".npy"): _array(content, f"{quote(entry)} in {name}")
        for entry, content in _members(data, allowance, settings)
    }
    require(MANIFEST in arrays, f"{name} has no manifest")
    manifest = parse_json(_Manifest, arrays.pop(MANIFEST).tobytes(), f"the manifest of {name}", settings)
    for key, shape in manifest.sparse_shapes.items():
        place, pieces = f"{quote(key)} in {name}", [f"{key}.{piece}" for piece in CSR_PARTS]
        require(arrays.keys() >= set(pieces), f"{place} lacks one of its three arrays")
        arrays[key] = _sparse(*map(arrays.pop, pieces), shape=shape, place=place)
    return Bundle(manifest.facts, arrays)


def _array(content: bytes, place: str) -> Any:
    """np.load would allocate the shape that the header claims."""
    if not (header := NPY_HEADER.match(content)):
        raise refusal(f"{place} is not a plain array of numbers")
    dtype, shape = np.dtype(header[1].decode()), [int(size) for size in header.group(3, 4) if size]
    size = math.prod(shape) * dtype.itemsize
    require(size == len(content) - header.end(), f"{place} is not of the size that it claims")
    values = np.frombuffer(content, dtype, offset=header.end()).copy()
    return values.reshape(shape, order="F" if header[2] == b"True" else "C")


def _sparse(data: Any, indices: Any, starts: Any, *, shape: tuple[int, int], place: str) -> csr_array:
    """SciPy trusts these, and reads outside its arrays if they are wrong."""
    fault = f"{place} is not a sound sparse matrix"
    require(all(isinstance(each, np.ndarray) and each.ndim == 1 for each in (data, indices, starts)), fault)
    require(data.dtype == np.float64 and indices.dtype.kind == starts.dtype.kind == "i", fault)
    require(len(starts) == shape[0] + 1 and shape[1] < 1 << 31, fault)
    require(starts[0] == 0 and starts[-1] == len(data) == len(indices), fault)
    require((starts[:-1] <= starts[1:]).all() and ((indices >= 0) & (indices < shape[1])).all(), fault)
    matrix = csr_array((data, indices, starts), shape=shape)
    require(matrix.has_canonical_format, fault)
    return matrix
