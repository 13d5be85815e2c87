"""Reads an uploaded model, in any format, and checks it."""

from codecs import BOM_UTF8

from svmd.app.data.readers.files import unpacked
from svmd.app.http.validation import refuse_given
from svmd.app.models.exchange.archive import read_archive
from svmd.app.models.exchange.checks.model import checked_model
from svmd.app.models.exchange.errors import invalid_file, require
from svmd.app.models.exchange.libsvm.importing import convert
from svmd.app.models.exchange.libsvm.model_file import read_model_file
from svmd.app.models.exchange.libsvm.range_file import read_range_file
from svmd.app.models.exchange.schemas import ImportModelRequest
from svmd.app.models.format import NewModel
from svmd.app.settings import Settings

ZIP, LIBSVM, LIBLINEAR = b"PK", b"svm_type", b"solver_type"  # how each kind of file starts


def read_model(form: ImportModelRequest, settings: Settings) -> NewModel:
    with unpacked(form.file.path, settings, invalid_file("its gzip stream is damaged or cut short")) as plain:
        data = plain.read_bytes().removeprefix(BOM_UTF8)
    if data.startswith(ZIP):
        refuse_given(form, ["range_file", "n_features"], "an svmd archive holds its own preparation")
        summary, bundles = read_archive(data, settings)
    else:
        require(not data.startswith(LIBLINEAR), "it is a model of LIBLINEAR, not of LIBSVM")
        reason = "it is neither an archive that svmd exported nor a LIBSVM model, which starts with svm_type"
        require(data.startswith(LIBSVM), reason)
        ranges = read_range_file(form.range_file, settings) if form.range_file else None
        summary, bundles = convert(read_model_file(data, settings), ranges, form.n_features, settings)
    del data
    return checked_model(form.name, summary, bundles, settings)
