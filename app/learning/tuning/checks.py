"""Checks a request's tuning options."""

import math
from typing import Any

from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.interface import TUNABLE, Learner
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.interface import AnyTask
from svmd.app.learning.tuning.grid import plan_grid


def unused_tuning_options(learner: Learner[Any, Any], options: Options) -> dict[str, str]:
    """The options that have no effect with this value of `tune`, each with the reason."""
    if not options["tune"]:
        names = [*(f"{name}_grid" for name in TUNABLE), "metric", "outer_folds"]
        return dict.fromkeys(names, "it is read only with tune=true")
    tuned, unused = learner.tunable(options), learner.unused_options(options)
    if not tuned:
        return {"tune": f"it chooses C and gamma, and {options['algorithm']} uses neither in this request"}
    return {name: f"tune chooses it, from {name}_grid if you give one" for name in tuned} | {
        f"{name}_grid": unused.get(name, f"this model has no {name}") for name in TUNABLE if name not in tuned
    }


def check_metric(task: AnyTask, metric: str) -> None:
    if metric not in task.metrics:
        detail = (
            f"metric is {metric}, which does not score {task.name}. Choose from {', '.join(task.metrics)}."
        )
        raise ProblemError("option_does_not_apply", detail, field="metric")


def check_grid_size(learner: Learner[Any, Any], options: Options, max_cells: int) -> None:
    grid = plan_grid(learner.tunable(options), options, scale=1.0)
    sizes = {name: len(axis.first) for name, axis in grid.axes.items()}
    if (n_cells := math.prod(sizes.values())) > max_cells:
        longest = f"{max(sizes, key=sizes.__getitem__)}_grid"
        detail = (
            f"The grid has {n_cells:,} cells, and the limit is {max_cells:,}. "
            f"Put fewer values in {longest}, or raise SVMD_MAX_GRID_CELLS."
        )
        raise ProblemError("grid_too_large", detail, field=longest)
