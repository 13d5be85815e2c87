"""Checks a request's tuning options."""

import math

from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.interface import TUNABLE, Algorithm
from svmd.app.learning.options import Options
from svmd.app.learning.tuning.grid import plan_grid


def unused_tuning_options(algorithm: Algorithm, options: Options) -> dict[str, str]:
    """The options that have no effect with this value of `tune`, each with the reason."""
    if not options["tune"]:
        names = [*(f"{name}_grid" for name in TUNABLE), "metric"]
        return dict.fromkeys(names, "it is read only with tune=true")
    tuned, unused = algorithm.tunable(options), algorithm.unused_options(options)
    if not tuned:
        return {"tune": f"it chooses C and gamma, and {options['algorithm']} uses neither in this request"}
    return {name: f"tune chooses it, from {name}_grid if you give one" for name in tuned} | {
        f"{name}_grid": unused.get(name, f"{options['algorithm']} has no {name}")
        for name in TUNABLE
        if name not in tuned
    }


def check_grid_size(algorithm: Algorithm, options: Options, max_cells: int) -> None:
    grid = plan_grid(algorithm.tunable(options), options, scale=1.0)
    sizes = {name: len(axis.first) for name, axis in grid.axes.items()}
    if (n_cells := math.prod(sizes.values())) > max_cells:
        detail = (
            f"The grid has {n_cells:,} cells, and the limit is {max_cells:,}. "
            "Put fewer values in C_grid or gamma_grid, or raise SVMD_MAX_GRID_CELLS."
        )
        raise ProblemError("grid_too_large", detail, field=f"{max(sizes, key=sizes.__getitem__)}_grid")
