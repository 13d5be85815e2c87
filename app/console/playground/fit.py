"""Fits an SVM to the points, and evaluates its decision function f on a grid."""

import numpy as np

from svmd.app.console.playground.schemas import PlaygroundFit, PlaygroundRequest
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.algorithms.kernels import unused_kernel_options
from svmd.solver.control import Control
from svmd.solver.diagnostics.margins import finite
from svmd.solver.kernels.functions import make_kernel
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.predict import Predictor

FIT_LIMITS = Control(time_limit=1.0, threads=lambda: 1)
UNFINISHED = Notice(
    code="not_converged",
    message="The fit stopped short of the optimum, so this boundary is approximate. Lower C or gamma.",
)


def check_request(request: PlaygroundRequest) -> None:
    if len(request.X) != len(request.y):
        detail = f"X has {len(request.X)} points, but y has {len(request.y)} labels. Send one for each."
        raise ProblemError("length_mismatch", detail, field="y")
    if len(set(request.y)) < 2:
        raise ProblemError("one_class", "Every point is of one class. Add one of the other.", field="y")
    for name, reason in unused_kernel_options(request.kernel).items():
        if getattr(request, name) != PlaygroundRequest.model_fields[name].default:
            detail = f"{name} does not apply: {reason}. Leave it out."
            raise ProblemError("option_does_not_apply", detail, field=name)


def fit_plane(request: PlaygroundRequest) -> PlaygroundFit:
    options = SvmOptions(make_kernel(request.kernel, request.gamma, request.degree, request.coef0), request.C)
    fit = fit_svm(np.array(request.X), np.array(request.y), options, control=FIT_LIMITS)
    axis = np.linspace(-request.extent, request.extent, request.resolution)
    nodes = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    f = Predictor(fit.model).predict(nodes, threads=FIT_LIMITS.threads).pair_values
    assert f is not None  # two classes always have it
    norm = fit.certificates[0].weight_norm
    return PlaygroundFit(
        axis=axis.tolist(),
        grid=f.reshape(len(axis), -1).tolist(),
        support_vectors=fit.model.support_rows.tolist(),
        functional_margins=fit.margins[:, 0].tolist(),
        margin_width=finite(2 / norm) if norm else None,
        converged=fit.converged,
        warnings=[] if fit.converged else [UNFINISHED],
    )
