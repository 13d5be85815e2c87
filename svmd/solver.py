"""The solver package, found by its place beside this one: a user's own solver.py would shadow its name."""

from pathlib import Path
from typing import TYPE_CHECKING

__path__ = [str(Path(__file__).parent.parent / "solver")]

# Python finds these through __path__, which a type checker does not follow.
if TYPE_CHECKING:
    from solver import calibration as calibration
    from solver import certificate as certificate
    from solver import control as control
    from solver import errors as errors
    from solver import fit as fit
    from solver import kernels as kernels
    from solver import matrices as matrices
    from solver import model as model
    from solver import options as options
    from solver import platt as platt
    from solver import prediction as prediction
    from solver import threads as threads
    from solver import voting as voting
