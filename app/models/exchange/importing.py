"""An uploaded file as a checked model, whatever its format."""

import gzip
import io
import zlib
from codecs import BOM_UTF8

from svmd.app.http.validation import refuse_given
from svmd.app.models.exchange.archive import read_archive
from svmd.app.models.exchange.checks.model import checked_model
from svmd.app.models.exchange.errors import ByteBudget, refusal, require
from svmd.app.models.exchange.libsvm.importing import convert
from svmd.app.models.exchange.libsvm.model_file import read_model_file
from svmd.app.models.exchange.libsvm.range_file import read_range_file
from svmd.app.models.exchange.schemas import ImportModelRequest
from svmd.app.models.format import NewModel
from svmd.app.settings import Settings

GZIP, ZIP, LIBSVM, LIBLINEAR = b"\x1f\x8b", b"PK", b"svm_type", b"solver_type"
READ_BYTES = 1 << 24


def read_model(form: ImportModelRequest, settings: Settings) -> NewModel:
    data = _unzipped(form.file.path.read_bytes(), settings).removeprefix(BOM_UTF8)
    if data.startswith(ZIP):
        refuse_given(form, ["range_file", "n_features"], "an svmd archive holds its own preparation")
        summary, bundles = read_archive(data, settings)
    else:
        require(not data.startswith(LIBLINEAR), "it is a model of LIBLINEAR, not of LIBSVM")
        require(
            data.startswith(LIBSVM),
            "it is neither an archive that svmd exported nor a LIBSVM model, which starts with svm_type",
        )
        ranges = read_range_file(form.range_file, settings) if form.range_file else None
        summary, bundles = convert(read_model_file(data, settings), ranges, form.n_features, settings)
    del data
    return checked_model(form.name, summary, bundles, settings)


def _unzipped(data: bytes, settings: Settings) -> bytes:
    if not data.startswith(GZIP):
        return data
    budget, plain = ByteBudget(settings.max_expanded_bytes), io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while chunk := file.read(READ_BYTES):
                budget.reserve(len(chunk))
                plain.write(chunk)
    except (EOFError, OSError, zlib.error):
        raise refusal("its gzip stream is damaged or cut short") from None
    return plain.getvalue()
