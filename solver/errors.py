"""Why a problem cannot be solved. Each error has a stable code and says what to do."""

from typing import ClassVar


class SolverError(ValueError):
    code: ClassVar[str]


class InvalidProblemError(SolverError):
    code = "invalid_data"


class KernelOverflowError(SolverError):
    code = "overflow"

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "Kernel values overflow on these rows. Scale the features, or lower gamma or the degree."
        )


class InfeasibleNuError(SolverError):
    code = "infeasible_nu"


class NotSeparableError(SolverError):
    code = "not_separable"

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "This kernel cannot separate the classes by any margin that float64 resolves. "
            "Use a soft margin: turn hard_margin off and choose C."
        )


class UnavailableError(SolverError):
    """The GPU or the cluster that was asked for cannot be used."""

    code = "backend_unavailable"
