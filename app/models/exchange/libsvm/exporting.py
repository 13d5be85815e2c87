"""Writes a stored SVM as a LIBSVM model file, and its scaling as a range file.

svm-predict can still differ: it reads a missing value as 0, and with -b 1 it answers with the most probable
class. With over two classes, its f = 0 votes for the later class and svmd's for the earlier.
A regression model is written in its target's own units, so its range file scales only the features.
LIBSVM always cuts at 0, so a decision rule is written as a shift of the intercept.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.tables.labels import Label, label_text
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.learning.algorithms import expansion_format, svm_format
from svmd.app.learning.algorithms.svm_imported import BREAKS_TIES, CLASS_ORDER, IMPORTED, machines_in_order
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.models.exchange.libsvm import model_file
from svmd.app.models.exchange.libsvm.model_file import ModelFile
from svmd.app.models.exchange.libsvm.range_file import write_range_file
from svmd.app.models.parts import ModelParts
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import KernelModel, SvmModel

MAX_DECISION_ERROR = 1e-6  # if summing over the support vectors could move f(x) by more, w is written instead


def write_libsvm(parts: ModelParts, settings: Settings) -> bytes:
    model = parts.model
    if model.algorithm != "svm":
        raise _not_exportable(f"A LIBSVM file holds an SVM, and this model is {model.algorithm}")
    if model.parameters.multiclass == "ovr":
        reason = "A LIBSVM file holds a machine for each pair of classes, and this model has multiclass=ovr"
        raise _not_exportable(reason, "Train with multiclass=ovo, or export as onnx or svmd.")
    numbers = _feature_numbers(parts.bundle("preparation"))
    predictor = parts.predictor()
    if predictor.facts.get(BREAKS_TIES):
        raise _not_exportable("LIBSVM gives a tie to the earliest class, and this model has break_ties")
    if model.classes:
        file = _classifier_file(model, predictor, parts.calibration())
    else:
        file = _one_machine_file(model, predictor)
    vectors = file.vectors
    numbered = vectors.data, numbers[vectors.indices], vectors.indptr
    vectors = csr_array(numbered, (vectors.shape[0], numbers[-1] + 1))
    return model_file.write_model_file(replace(file, vectors=vectors))


def libsvm_warnings(model: Model) -> list[Notice]:
    if model.has_rule:
        message = (
            "The decision rule is in the file's intercept, so LIBSVM gives the same labels, and its decision "
            f"values are f minus {model.boundary.cut:.6g}. svm-predict -b 1 ignores the rule: it answers "
            "with the most probable class."
        )
        return [Notice(code="decision_in_intercept", message=message)]
    if model.parameters.coverage is None:
        return []
    message = "A LIBSVM file holds the predictions but not their intervals. Export as onnx or svmd for those."
    return [Notice(code="intervals_not_exported", message=message)]


def _classifier_file(model: Model, predictor: Bundle, calibration: Calibration | None) -> ModelFile:
    labels, svm = list(map(_integer, model.classes or [])), svm_format.unpack_model(predictor)
    terms, classes, alphas = _vectors_to_write(svm)
    # Two classes are written in reverse. LIBSVM's decision value is then f, and f = 0 gives the same class.
    order = np.array(predictor.facts.get(CLASS_ORDER) or ([1, 0] if len(labels) == 2 else range(len(labels))))
    machines, signs = machines_in_order(order)
    positions = order.argsort()[classes]
    rows, counts = positions.argsort(kind="stable"), np.bincount(positions, minlength=len(order))
    columns, coefficient_signs = model_file.coefficient_positions(order, counts)
    sigmoids, cut = None, model.boundary.cut
    if calibration:
        slopes, offsets = calibration.sigmoids.slopes[machines], calibration.sigmoids.offsets[machines]
        sigmoids = -slopes, signs * (offsets + slopes * cut)
    return ModelFile(
        svm_type="nu_svc" if model.parameters.nu else "c_svc",
        kernel=svm.kernel,
        rho=signs * (svm.intercepts[machines] - cut),
        coefficients=alphas[rows[:, None], columns] * coefficient_signs,
        vectors=csr_array(terms[rows]),
        classes=model_file.Classes([labels[own] for own in order], counts, sigmoids),
    )


def _one_machine_file(model: Model, predictor: Bundle) -> ModelFile:
    svm = expansion_format.unpack_model(predictor)
    vectors, betas, rho = svm.support_vectors, svm.betas, -svm.intercepts
    if (w := svm.linear_weights) is not None:
        # f has no margin to be its unit, so the error is compared with how much f varies.
        unit = float(np.ptp(vectors @ w[0])) if len(betas) else 0.0
        if not _expansion_matches(svm, 0, w[0], unit):
            vectors, betas = w, np.ones((1, 1))
    if not len(betas):
        vectors, betas = np.zeros((1, len(svm.centre))), np.zeros((1, 1))
    if not (vectors := csr_array(vectors)).nnz:  # a file that names no feature could not be imported again
        vectors = csr_array(([0.0], ([0], [len(svm.centre) - 1])), vectors.shape)
    svm_type = predictor.facts.get(IMPORTED) or ("nu_svr" if model.parameters.nu else "epsilon_svr")
    if model.task == model_file.SVM_TYPES["one_class"]:  # svmd flags f < 0, and LIBSVM also f = 0
        svm_type, rho = "one_class", np.nextafter(rho, -np.inf)
    return ModelFile(svm_type, svm.kernel, rho, betas, vectors)


def write_libsvm_range(parts: ModelParts, settings: Settings) -> bytes:
    preparation = parts.bundle("preparation")
    numbers, arrays = _feature_numbers(preparation), preparation.arrays
    kept = ~arrays.get("dropped", np.zeros(len(numbers), bool))
    return write_range_file(numbers[kept], arrays["shift"][kept], arrays["spread"][kept])


def _feature_numbers(preparation: Bundle) -> Indices:
    """The feature numbers of the LIBSVM file that the model came from, or else 1, 2, …

    A vector column takes a number for each of its components, in its place among the columns.
    """
    facts = preparation.facts
    for reading in facts.get("readings", []):
        if reading["kind"] not in ("numeric", "vector"):
            column = f"the column {quote(reading['name'])} is of kind {reading['kind']}"
            raise _not_exportable(f"LIBSVM's files hold only numbers, and {column}")
    if "limits" in preparation.arrays:
        raise _not_exportable("svm-scale cannot clip values, and this model's MinMaxScaler does")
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
def _expansion_matches(svm: KernelModel, machine: int, w: Floats, unit: float = 1.0) -> bool:
    """Whether Σyα·K(s, x) reproduces w·x. On unscaled features, rounding can separate them."""
    positions, beta = svm.coefficients(machine)
    vectors = svm.support_vectors[positions]
    error = np.abs(w - beta @ vectors) + np.finfo(float).eps * (np.abs(beta) @ abs(vectors))
    return bool(len(positions) and (abs(vectors) @ error).max() <= MAX_DECISION_ERROR * unit)


def _not_exportable(reason: str, remedy: str = "Export it as svmd.") -> ProblemError:
    return ProblemError("not_exportable", f"{reason}. {remedy}", field="format")
