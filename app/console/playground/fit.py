"""Fits an SVM to the points, and evaluates its decision function f on a grid."""

import numpy as np
from numpy.typing import NDArray

from svmd.app.console.playground.schemas import PlaygroundFit, PlaygroundRequest
from svmd.app.errors import Notice, ProblemError
from svmd.app.http.validation import refuse_given
from svmd.app.learning.algorithms.kernels import unused_kernel_options
from svmd.solver.control import Control
from svmd.solver.diagnostics.margins import finite
from svmd.solver.kernels.functions import make_kernel
from svmd.solver.model import ExpansionFit, SvmFit
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.one_machine import fit_one_class, fit_svr
from svmd.solver.svm.predict import DecisionFunction

FIT_LIMITS = Control(time_limit=1.0, threads=lambda: 1)
UNFINISHED = Notice(
    code="not_converged",
    message="The fit stopped short of the optimum, so this boundary is approximate. Lower C or gamma.",
)
UNUSED = {
    "classification": ("epsilon", "nu"),
    "regression": ("y", "nu"),
    "anomaly": ("y", "C", "epsilon"),
}


def check_request(request: PlaygroundRequest) -> None:
    if request.task == "classification":
        _check_classes(request)
    unused = dict.fromkeys(UNUSED[request.task], f"the {request.task} task does not use it")
    for name, reason in (unused | unused_kernel_options(request.kernel)).items():
        refuse_given(request, [name], reason)


def _check_classes(request: PlaygroundRequest) -> None:
    if "y" not in request.model_fields_set:
        raise ProblemError("missing_field", "y is required for classification.", field="y")
    if len(request.X) != len(request.y):
        detail = f"X has {len(request.X)} points, but y has {len(request.y)} labels. Send one for each."
        raise ProblemError("length_mismatch", detail, field="y")
    if len(set(request.y)) < 2:
        raise ProblemError("one_class", "Every point is of one class. Add one of the other.", field="y")


def fit_plane(request: PlaygroundRequest) -> PlaygroundFit:
    kernel = make_kernel(request.kernel, request.gamma, request.degree, request.coef0)
    X = np.array(request.X)
    axis = np.linspace(-request.extent, request.extent, request.resolution)
    nodes = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    fit: SvmFit | ExpansionFit
    grid: NDArray[np.floating]
    width = None
    if request.task == "regression":
        options = SvmOptions(kernel, request.C, epsilon=request.epsilon)
        fit = fit_svr(X[:, :1], X[:, 1], options, control=FIT_LIMITS)
        margins = request.epsilon - np.abs(X[:, 1] - fit.values[:, 0])
        grid = axis[:, None] - DecisionFunction(fit.model).values(axis[:, None], FIT_LIMITS.threads).T
    else:
        if request.task == "anomaly":
            fit = fit_one_class(X, SvmOptions(kernel, nu=request.nu), control=FIT_LIMITS)
            margins = fit.values[:, 0]
        else:
            fit = fit_svm(X, np.array(request.y), SvmOptions(kernel, request.C), control=FIT_LIMITS)
            margins, norm = fit.margins[:, 0], fit.certificates[0].weight_norm
            width = finite(2 / norm) if norm else None
        grid = DecisionFunction(fit.model).values(nodes, FIT_LIMITS.threads).reshape(len(axis), -1)
    return PlaygroundFit(
        axis=axis.tolist(),
        grid=grid.tolist(),
        support_vectors=fit.model.support_rows.tolist(),
        functional_margins=margins.tolist(),
        margin_width=width,
        converged=fit.converged,
        warnings=[] if fit.converged else [UNFINISHED],
    )
