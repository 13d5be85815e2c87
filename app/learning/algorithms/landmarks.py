"""The option `landmarks`: where it applies, and what is proved of a model that has them."""

from svmd.app.errors import Notice, ProblemError, counted
from svmd.app.learning.algorithms.kernels import kernel_of
from svmd.app.learning.options import Options, override
from svmd.solver.landmarks.fit import MAX_LANDMARKS


def unused_landmarks(options: Options) -> dict[str, str]:
    """As `Learner.unused_options`."""
    if options["kernel"] == "linear":
        reason = "a linear model is exact and quick at any number of rows, and keeps only its weights"
    elif not kernel_of(override(options, {"gamma": 1.0})).definite:
        reason = "it needs a positive semidefinite kernel, which is rbf, or poly with a coef0 from 0 up"
    elif options["hard_margin"]:
        reason = "a hard margin may need every row as a support vector"
    elif options["nu"]:
        reason = "it works with C and epsilon, and not with nu"
    else:
        return {}
    return {"landmarks": reason}


def check_landmarks(count: int | None, n_rows: int, n_classes: int) -> tuple[int | None, list[Notice]]:
    """The count to fit with, which is None for an exact fit. `n_rows` leaves out the rows of weight 0."""
    if count is None:
        return None, []
    if count >= n_rows:
        message = f"landmarks={count} would take in all {n_rows:,} rows, so the fit is exact and has none."
        return None, [Notice(code="landmarks_not_needed", message=message)]
    if count > MAX_LANDMARKS:
        detail = f"landmarks can be at most {MAX_LANDMARKS:,}. For an exact fit, leave it out."
        raise ProblemError("invalid_value", detail, field="landmarks")
    if count < n_classes:
        detail = f"Each class needs a landmark, so landmarks must be at least {n_classes:,}."
        raise ProblemError("invalid_value", detail, field="landmarks")
    return count, []


def restriction(n_landmarks: int, converged: bool) -> str:
    """What was proved, for the warning and the verdict."""
    problem = f"the problem restricted to its {counted(n_landmarks, 'landmark')}"
    claim = (
        f"is proved optimal only for {problem}" if converged else f"stopped short of the optimum of {problem}"
    )
    return f"The model {claim}. More landmarks, or an exact fit, may do better."
