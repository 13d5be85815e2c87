"""Runs the families fold by fold, so that a time limit leaves all with the same folds."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from svmd.app.subprocesses import Failure, Subprocesses
from svmd.app.training.comparison.family import Family, FitContext
from svmd.app.training.comparison.search import FoldResult, FoldSearch
from svmd.solver.control import Control, Deadline

RETRY_FACTOR = 1.5  # a family that timed out runs again only if it can have this many times as long
MAX_REASON_LENGTH = 300

logger = logging.getLogger(__name__)


@dataclass
class FamilyRun:
    name: str
    family: Family
    results: dict[int, FoldResult] = field(default_factory=dict)  # by fold
    seconds: float = 0
    status: str = "scored"
    reason: str | None = None


class FamilyFold(NamedTuple):
    family: str
    fold: int
    started: float


class CrossValidation:
    def __init__(
        self, families: Mapping[str, Family], metric: str, seed: int, count: int, control: Control
    ) -> None:
        self.runs = {name: FamilyRun(name, family) for name, family in families.items()}
        self.folds = 0  # how many every scored family has finished
        self.deadline = Deadline(control.time_limit)
        self._metric, self._seed, self._count, self._control = metric, seed, count, control

    @property
    def scored(self) -> list[FamilyRun]:
        return [run for run in self.runs.values() if run.status == "scored"]

    def run(self, prepare: Callable[[int], FoldSearch]) -> None:
        """`prepare` gives a fold by its number. Each subprocess calls it for itself."""
        with closing(Subprocesses(partial(self._search, prepare), self._n_processes)) as processes:
            waiting = dict.fromkeys(self.runs, 0.0)
            while waiting:  # a family that timed out is retried, so the order matters little
                shares: dict[str, float] = {}
                for task, outcome in processes.run(self._first_fold(waiting, shares)):
                    self._record(task, outcome)
                waiting = {run.name: shares[run.name] for run in self.scored if not run.results}
            for task, outcome in processes.run(self._later_folds()):
                self._record(task, outcome)
        while self.scored and all(self.folds in run.results for run in self.scored):
            self.folds += 1
        for run in self.scored:  # a fold counts only if every family finished it
            run.results = {fold: run.results[fold] for fold in range(self.folds)}

    def _n_processes(self) -> int:
        return min(self._control.threads(), len(self.runs))

    def _first_fold(
        self, waiting: dict[str, float], shares: dict[str, float]
    ) -> Iterator[tuple[FamilyFold, float]]:
        """Gives each family an equal share of the time left, so that a slow one cannot starve the others.

        `waiting` holds the seconds that each had before, and `shares` gets those that it has now.
        """
        for at, (name, spent) in enumerate(waiting.items()):
            shares[name] = self.deadline.remaining / math.ceil((len(waiting) - at) / self._n_processes())
            if shares[name] > RETRY_FACTOR * spent:
                yield FamilyFold(name, 0, time.perf_counter()), shares[name]
            else:
                self.runs[name].status = "timed_out"
                self.runs[name].reason = f"It did not finish one fold in its {spent:.3g} s. Raise time_limit."

    def _later_folds(self) -> Iterator[tuple[FamilyFold, float]]:
        for fold in range(1, self._count):
            # The slowest go first, so that no process is left with a long task at the end.
            for run in sorted(self.scored, key=lambda run: -run.seconds / len(run.results)):
                if self.deadline.passed:
                    return
                yield FamilyFold(run.name, fold, time.perf_counter()), self.deadline.remaining

    def _search(self, prepare: Callable[[int], FoldSearch], task: FamilyFold) -> FoldResult | Failure:
        """Runs in a subprocess."""
        context = FitContext(lambda: max(self._control.threads() // len(self.runs), 1), self._seed)
        try:
            return prepare(task.fold).run(self.runs[task.family].family, self._metric, context)
        except Exception as error:  # one family's failure must not lose the others' results
            logger.debug("The family %s failed.", task.family, exc_info=True)
            return Failure(f"{type(error).__name__}: {error}".splitlines()[0][:MAX_REASON_LENGTH])

    def _record(self, task: FamilyFold, outcome: FoldResult | Failure | None) -> None:
        run, seconds = self.runs[task.family], time.perf_counter() - task.started
        if not task.fold:
            run.seconds = seconds
        elif outcome:
            run.seconds += seconds
        if outcome is None:
            return
        if isinstance(outcome, Failure):
            run.status, run.reason = "failed", outcome.reason
        else:
            run.results[task.fold] = outcome
        unfinished = sum(self._count - len(each.results) for each in self.scored)
        self._control.report(1 - unfinished / (self._count * len(self.runs)))
