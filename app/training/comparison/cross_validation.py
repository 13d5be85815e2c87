"""Takes the families through the folds together, so that a time limit leaves them all with the same ones."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from svmd.app.training.comparison.family import Family, OutOfTimeError, Turn
from svmd.app.training.comparison.trial import Course, Trial
from svmd.solver.control import Control, Deadline

WORTH_A_RETRY = 1.5  # times the seconds that were too few
LONGEST_REASON = 300

logger = logging.getLogger(__name__)


@dataclass
class Entrant:
    name: str
    family: Family
    trials: list[Trial] = field(default_factory=list)
    seconds: float = 0
    status: str = "scored"
    reason: str | None = None


class Contest:
    def __init__(
        self, families: Mapping[str, Family], metric: str, seed: int, count: int, control: Control
    ) -> None:
        self.entrants = [Entrant(name, family) for name, family in families.items()]
        self.folds = 0  # that every scored family has finished
        self._metric, self._seed, self._count, self._control = metric, seed, count, control
        self._deadline = Deadline(control.time_limit)

    @property
    def scored(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.status == "scored"]

    def run(self, courses: Iterable[Course]) -> None:
        for course in courses:
            if not self.folds:
                self._qualify(course)
            elif not self._complete(course):
                break
            self.folds += 1
            if not self.scored:
                break
        for entrant in self.scored:
            del entrant.trials[self.folds :]

    def _qualify(self, course: Course) -> None:
        """The first fold. Each family has an equal share of the time left, so none can starve the others.

        Those that overran try again if the rest have left enough, so the order of play favours nobody much.
        """
        waiting = [(entrant, 0.0) for entrant in self.entrants]
        while waiting:
            overran = []
            for at, (entrant, too_few) in enumerate(waiting):
                share = self._deadline.remaining / (len(waiting) - at)
                if share <= WORTH_A_RETRY * too_few:
                    entrant.status = "timed_out"
                    entrant.reason = f"It did not finish one fold in its {too_few:.3g} s. Raise time_limit."
                elif not self._play(entrant, course, Deadline(share)):
                    overran.append((entrant, share))
            waiting = overran

    def _complete(self, course: Course) -> bool:
        """A later fold, which counts only if every family finishes it."""
        return all(self._play(entrant, course, self._deadline) for entrant in self.scored)

    def _play(self, entrant: Entrant, course: Course, deadline: Deadline) -> bool:
        """False if time ran out."""
        started, turn = time.perf_counter(), Turn(deadline, self._control.threads, self._seed)
        try:
            entrant.trials.append(course.run(entrant.family, self._metric, turn))
        except OutOfTimeError:
            if not entrant.trials:
                entrant.seconds = time.perf_counter() - started
            return False
        except Exception as error:  # whatever one family's library raises, the others' results stand
            logger.debug("The family %s failed.", entrant.name, exc_info=True)
            entrant.status = "failed"
            entrant.reason = f"{type(error).__name__}: {error}".splitlines()[0][:LONGEST_REASON]
        entrant.seconds = time.perf_counter() - started + (entrant.seconds if self.folds else 0)
        self._report()
        return True

    def _report(self) -> None:
        done = [len(each.trials) / self._count if each.status == "scored" else 1 for each in self.entrants]
        self._control.report(sum(done) / len(done))
