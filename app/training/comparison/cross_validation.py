"""Runs every family on one fold before the next, so that a time limit leaves all with the same folds."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from svmd.app.training.comparison.family import Family, FitLimits, OutOfTimeError
from svmd.app.training.comparison.search import FoldResult, FoldSearch
from svmd.solver.control import Control, Deadline

RETRY_FACTOR = 1.5  # a family that timed out runs again only if it can have this many times as long
MAX_REASON_LENGTH = 300

logger = logging.getLogger(__name__)


@dataclass
class FamilyRun:
    name: str
    family: Family
    results: list[FoldResult] = field(default_factory=list)
    seconds: float = 0
    status: str = "scored"
    reason: str | None = None


class CrossValidation:
    def __init__(
        self, families: Mapping[str, Family], metric: str, seed: int, count: int, control: Control
    ) -> None:
        self.runs = [FamilyRun(name, family) for name, family in families.items()]
        self.folds = 0  # how many every scored family has finished
        self._metric, self._seed, self._count, self._control = metric, seed, count, control
        self._deadline = Deadline(control.time_limit)

    @property
    def scored(self) -> list[FamilyRun]:
        return [run for run in self.runs if run.status == "scored"]

    def run(self, folds: Iterable[FoldSearch]) -> None:
        for fold in folds:
            if not self.folds:
                self._first_fold(fold)
            elif not all(self._run_family(run, fold, self._deadline) for run in self.scored):
                break  # a later fold counts only if every family finishes it
            self.folds += 1
            if not self.scored:
                break
        for run in self.scored:
            del run.results[self.folds :]

    def _first_fold(self, fold: FoldSearch) -> None:
        """Gives each family an equal share of the time left, so that a slow one cannot starve the others.

        A family that times out is retried if the others leave enough time, so the order matters little.
        """
        waiting = [(run, 0.0) for run in self.runs]
        while waiting:
            overran = []
            for at, (run, spent) in enumerate(waiting):
                share = self._deadline.remaining / (len(waiting) - at)
                if share <= RETRY_FACTOR * spent:
                    run.status = "timed_out"
                    run.reason = f"It did not finish one fold in its {spent:.3g} s. Raise time_limit."
                elif not self._run_family(run, fold, Deadline(share)):
                    overran.append((run, share))
            waiting = overran

    def _run_family(self, run: FamilyRun, fold: FoldSearch, deadline: Deadline) -> bool:
        """False if time ran out."""
        started, limits = time.perf_counter(), FitLimits(deadline, self._control.threads, self._seed)
        try:
            run.results.append(fold.run(run.family, self._metric, limits))
        except OutOfTimeError:
            if not run.results:
                run.seconds = time.perf_counter() - started
            return False
        except Exception as error:  # one family's failure must not lose the others' results
            logger.debug("The family %s failed.", run.name, exc_info=True)
            run.status = "failed"
            run.reason = f"{type(error).__name__}: {error}".splitlines()[0][:MAX_REASON_LENGTH]
        run.seconds = time.perf_counter() - started + (run.seconds if self.folds else 0)
        self._report()
        return True

    def _report(self) -> None:
        done = [len(each.results) / self._count if each.status == "scored" else 1 for each in self.runs]
        self._control.report(sum(done) / len(done))
