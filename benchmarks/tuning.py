"""Time svmd's tuning beside GridSearchCV(SVC(), n_jobs=-1) on the same grid and folds, refits included."""

import argparse
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from benchmarks.contenders import SVMD
from benchmarks.measuring import in_fresh_process
from benchmarks.problems import DEFAULT_DATA, PROBLEMS, Problem
from benchmarks.tables import markdown, setting, speed_table
from svmd.app.data.features.examples import examples_from_matrix
from svmd.app.learning.options import Options
from svmd.app.learning.validation.folds import split_rows
from svmd.app.settings import Settings
from svmd.app.training.input import TrainingInput
from svmd.app.training.job import train
from svmd.app.training.schemas import TrainOptions
from svmd.solver.control import Control
from svmd.solver.kernels.functions import resolve_gamma
from svmd.solver.matrices import dense
from svmd.solver.svm.grid import Cell

MAX_ROWS = {"spambase": None, "svmguide1": None, "usps": None, "magic": 5000}
C_GRID = [0.1, 1.0, 10.0, 100.0, 1000.0]
GAMMA_FACTORS = [1 / 16, 1 / 4, 1, 4, 16]  # of scale
FOLDS = 5
WARM_UP_ROWS = 300
PEER = "GridSearchCV"


@dataclass(frozen=True)
class Outcome:
    seconds: float
    best: Cell
    scores: dict[Cell, float]  # of the cells that ran on every fold


def request(problem: Problem, folder: Path, max_rows: int | None) -> TrainingInput:
    split, settings = problem.load(folder), Settings()
    rows = np.sort(np.random.default_rng(0).permutation(len(split.y))[:max_rows])
    X, (classes, y) = dense(split.X[rows]), np.unique(split.y[rows], return_inverse=True)
    gammas = [resolve_gamma("scale", X) * factor for factor in GAMMA_FACTORS]
    options = TrainOptions(tune=True, C_grid=C_GRID, gamma_grid=gammas, folds=FOLDS, scale="none")
    return TrainingInput(
        cast(Options, options.model_dump() | {"max_grid_cells": settings.max_grid_cells}),
        examples_from_matrix(X, None, classes.tolist(), y, np.ones(len(y))),
        np.ones(len(classes)),
        settings.max_prepared_cells,
    )


def tune_svmd(data: TrainingInput) -> Outcome:
    """The whole training job, from its stored input to the stored model."""
    start = time.perf_counter()
    tuning = train(data.to_bundle(), Control(), lambda forecast: None).summary.tuning
    seconds = time.perf_counter() - start
    assert tuning is not None
    cells = {Cell(cell.C or 0, cell.gamma or 0): cell for cell in tuning.cells if cell.status == "complete"}
    best = next(place for place, cell in cells.items() if cell == tuning.best)
    return Outcome(seconds, best, {place: cell.score or 0 for place, cell in cells.items()})


def tune_peer(data: TrainingInput) -> Outcome:
    options, examples = data.options, data.examples
    grid = {"C": options["C_grid"], "gamma": options["gamma_grid"]}
    folds = list(split_rows(examples, FOLDS, options["seed"]))
    start = time.perf_counter()
    search = GridSearchCV(SVC(cache_size=2000), grid, cv=folds, n_jobs=-1).fit(examples.rows, examples.y)
    seconds = time.perf_counter() - start
    scores = zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True)
    return Outcome(seconds, Cell(**search.best_params_), {Cell(**cell): score for cell, score in scores})


def measure(title: str, problem: Problem, folder: Path) -> Outcome:
    tune = tune_peer if title == PEER else tune_svmd
    tune(request(problem, folder, WARM_UP_ROWS))  # pays for imports and for the peer's worker processes
    outcome = tune(request(problem, folder, MAX_ROWS[problem.name]))
    get_reusable_executor().shutdown()  # idle workers would keep this process alive for minutes
    return outcome


def choices(ours: Outcome, peer: Outcome) -> dict[str, str]:
    def name(cell: Cell) -> str:
        return f"{cell.C:g}, {cell.gamma:.3g}"

    difference = max(abs(score - peer.scores[cell]) for cell, score in ours.scores.items())
    return {
        "svmd's C, gamma": name(ours.best),
        "the peer's": name(peer.best),
        "the peer's score of svmd's cell": f"{peer.scores[ours.best]:.2%}",
        "of its own": f"{peer.scores[peer.best]:.2%}",
        "cells that svmd ran on every fold": str(len(ours.scores)),
        "largest difference in their scores": f"{difference:.2%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MAX_ROWS, default=MAX_ROWS, help="default: all")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    problems = [problem for problem in PROBLEMS if problem.name in arguments.only]
    for problem in problems:
        if message := problem.missing_from(arguments.data):
            parser.error(message)

    print(setting("scikit-learn"), flush=True)
    seconds, rows = {}, []
    for problem in problems:
        ours, peer = (
            in_fresh_process(measure, title, problem, arguments.data) for title in (SVMD.title, PEER)
        )
        seconds[problem.name] = {SVMD.title: ours.seconds, PEER: peer.seconds}
        rows.append({"problem": problem.name, **choices(ours, peer)})
        print(f"{problem.name}: {ours.seconds:.2f} s against {peer.seconds:.2f} s", file=sys.stderr)
    print(f"\n{speed_table(seconds)}\n\n{markdown(rows)}")


if __name__ == "__main__":
    main()
