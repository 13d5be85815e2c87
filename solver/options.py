"""What a caller chooses about a fit."""

from dataclasses import dataclass
from typing import Literal

from svmd.solver.kernels.functions import Kernel


@dataclass(frozen=True)
class SvmOptions:
    """Minimise ½‖w‖² + CΣξ, or CΣξ² with the squared hinge. A hard margin allows no ξ, and ignores both."""

    kernel: Kernel
    C: float = 1.0
    tol: float = 1e-3
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    hard_margin: bool = False

    @property
    def squared(self) -> bool:
        return self.loss == "squared_hinge" and not self.hard_margin
