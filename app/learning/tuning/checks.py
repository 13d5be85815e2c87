"""Whether a request's tuning options make sense together."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.cells import tunable
from svmd.app.learning.algorithms.interface import Algorithm
from svmd.app.learning.tuning.grid import plan_grid
from svmd.solver.svm.grid import Cell

DEFAULT_FOLDS = 5


def idle_tuning_options(algorithm: Algorithm, options: Mapping[str, Any]) -> dict[str, str]:
    """The options that have no effect, with or without tuning, each with the reason."""
    if not options["tune"]:
        return dict.fromkeys(("C_grid", "gamma_grid", "metric"), "it is read only with tune=true")
    tuned, idle = tunable(algorithm, options), algorithm.idle_options(options)
    if not tuned:
        return {"tune": f"it chooses C and gamma, and {options['algorithm']} uses neither in this request"}
    return {name: f"tune chooses it, from {name}_grid if you give one" for name in tuned} | {
        f"{name}_grid": idle.get(name, f"{options['algorithm']} has no {name}")
        for name in Cell._fields
        if name not in tuned
    }


def tuning_folds(examples: Examples) -> int:
    """Fewer than usual only if no class has a row for each."""
    return min(DEFAULT_FOLDS, int(np.bincount(examples.y[examples.sample_weights > 0]).max()))


def check_grid_size(algorithm: Algorithm, options: Mapping[str, Any], max_cells: int) -> None:
    grid = plan_grid(tunable(algorithm, options), options, scale=1.0)
    Cs, gammas = len(grid.C.first), len(grid.gamma.first)
    if Cs * gammas > max_cells:
        detail = (
            f"The grid has {Cs * gammas:,} cells, and the limit is {max_cells:,}. "
            "Put fewer values in C_grid or gamma_grid, or raise SVMD_MAX_GRID_CELLS."
        )
        raise ProblemError("grid_too_large", detail, field="C_grid" if Cs >= gammas else "gamma_grid")
