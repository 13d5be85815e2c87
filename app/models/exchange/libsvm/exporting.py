"""Writes a stored SVM as a LIBSVM model file, and its scaling as a range file.

svm-predict can still differ: it reads a missing value as 0, and with -b 1 it answers with the most probable
class. With over two classes, its f = 0 votes for the later class and svmd's for the earlier.
"""

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Connection

from svmd.app.data.tables.labels import Label, label_text
from svmd.app.db.bundles import Bundle
from svmd.app.errors import ProblemError, quote
from svmd.app.learning.algorithms.svm_format import unpack_model
from svmd.app.learning.algorithms.svm_imported import CLASS_ORDER, machines_in_order
from svmd.app.models import store
from svmd.app.models.exchange.libsvm import model_file
from svmd.app.models.exchange.libsvm.range_file import write_range_file
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmModel

MAX_DECISION_ERROR = 1e-6  # if summing over the support vectors could move f(x) by more, w is written instead


def write_libsvm(connection: Connection, model: Model, settings: Settings) -> bytes:
    if model.algorithm != "svm":
        raise _not_exportable(f"A LIBSVM file holds an SVM, and this model is {model.algorithm}")
    numbers = _feature_numbers(store.read_part(connection, model.id, "preparation"))
    labels = list(map(_integer, model.classes or []))
    predictor = store.read_predictor(connection, model.id)
    svm = unpack_model(predictor)
    terms, classes, alphas = _vectors_to_write(svm)
    # Two classes are written in reverse. LIBSVM's decision value is then f, and f = 0 gives the same class.
    order = np.array(predictor.facts.get(CLASS_ORDER) or ([1, 0] if len(labels) == 2 else range(len(labels))))
    machines, signs = machines_in_order(order)
    positions = order.argsort()[classes]
    rows, counts = positions.argsort(kind="stable"), np.bincount(positions, minlength=len(order))
    columns, coefficient_signs = model_file.coefficient_positions(order, counts)
    vectors, sigmoids = csr_array(terms[rows]), None
    if calibration := store.read_calibration(connection, model):
        sigmoids = -calibration.sigmoids.slopes[machines], signs * calibration.sigmoids.offsets[machines]
    numbered = vectors.data, numbers[vectors.indices], vectors.indptr
    file = model_file.ModelFile(
        kernel=svm.kernel,
        labels=[labels[own] for own in order],
        counts=counts,
        rho=signs * svm.intercepts[machines],
        coefficients=alphas[rows[:, None], columns] * coefficient_signs,
        vectors=csr_array(numbered, (len(rows), numbers[-1] + 1)),
        sigmoids=sigmoids,
    )
    return model_file.write_model_file(file)


def write_libsvm_range(connection: Connection, model: Model, settings: Settings) -> bytes:
    preparation = store.read_part(connection, model.id, "preparation")
    numbers, arrays = _feature_numbers(preparation), preparation.arrays
    kept = ~arrays.get("dropped", np.zeros(len(numbers), bool))
    return write_range_file(numbers[kept], arrays["shift"][kept], arrays["spread"][kept])


def _feature_numbers(preparation: Bundle) -> Indices:
    """The feature numbers of the LIBSVM file that the model came from, or else 1, 2, …"""
    facts = preparation.facts
    for reading in facts.get("readings", []):
        if reading["kind"] != "numeric":
            column = f"the column {quote(reading['name'])} is of kind {reading['kind']}"
            raise _not_exportable(f"LIBSVM's files hold only numbers, and {column}")
    if facts["kind"] in ("libsvm", "imported"):
        return np.array(list(map(int, facts["features"])))
    return np.arange(len(preparation.arrays["shift"])) + 1


def _integer(label: Label) -> int:
    if type(label) not in (int, float) or label % 1 or int(label) not in model_file.INTEGERS:
        shown = quote(label) if isinstance(label, str) else label_text(label)[:80]
        reason = f"LIBSVM's labels are integers of 32 bits, and this model has the label {shown}"
        raise _not_exportable(reason, "Train on integer labels, or export as svmd.")
    return int(label)


def _vectors_to_write(svm: SvmModel) -> tuple[Matrix, Indices, Floats]:
    """The vectors to write, their classes and alphas: the support vectors, or else each machine's w."""
    weights, machines = svm.linear_weights, range(len(svm.intercepts))
    if weights is None or all(_expansion_matches(svm, machine, weights[machine]) for machine in machines):
        return svm.support_vectors, svm.support_classes, svm.alphas
    negative, positive = np.triu_indices(svm.n_classes, 1)
    return weights, positive, np.eye(svm.n_classes - 1)[negative]


@np.errstate(over="ignore", invalid="ignore")
def _expansion_matches(svm: SvmModel, machine: int, w: Floats) -> bool:
    """Whether Σyα·K(s, x) reproduces w·x. On unscaled features, rounding can separate them."""
    positions, beta = svm.coefficients(machine)
    vectors = svm.support_vectors[positions]
    error = np.abs(w - beta @ vectors) + np.finfo(float).eps * (np.abs(beta) @ abs(vectors))
    return bool(len(positions) and (abs(vectors) @ error).max() <= MAX_DECISION_ERROR)


def _not_exportable(reason: str, remedy: str = "Export it as svmd.") -> ProblemError:
    return ProblemError("not_exportable", f"{reason}. {remedy}", field="format")
