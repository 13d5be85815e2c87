"""What a caller chooses about a fit."""

import math
from dataclasses import dataclass
from typing import Literal

from svmd.solver.kernels.functions import Kernel


@dataclass(frozen=True)
class SvmOptions:
    """Minimise ½‖w‖² + CΣξ, or CΣξ² with the squared hinge. A hard margin allows no ξ, and ignores both.

    `nu` takes the place of C in classification, and of `epsilon` in regression. It is the least share of the
    rows that are support vectors, and the greatest share that have a ξ.
    """

    kernel: Kernel
    C: float = 1.0
    tol: float = 1e-3
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    hard_margin: bool = False
    epsilon: float = 0.1  # regression: the half-width of the tube, within which a row has no ξ
    nu: float | None = None
    max_iter: float = math.inf  # for each machine
    landmarks: int | None = None  # restricts w to the span of at most this many rows

    @property
    def squared(self) -> bool:
        return self.loss == "squared_hinge" and not self.hard_margin
