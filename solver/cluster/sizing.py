"""How many workers a series of rounds should use. Every time here is counted in multiply-adds.

The client calls the workers in turn and sends each the task, so past some number one more costs more than
it saves. benchmarks/cluster.py measures the two constants.
"""

import math
from statistics import fmean

CALL_WORK = 4e7  # to call one worker
BYTE_WORK = 57  # to send or receive one byte


class Sizing:
    """Changing the number sends the data again, so that waits until the time lost has passed its cost."""

    def __init__(self, most: int) -> None:
        self.held_bytes = 0  # of the data on the workers
        self._most, self._count = most, 0
        self._lost = 0.0  # since the last change, by not having the best number for each round

    def choose(self, work: float, task_bytes: int, own_bytes: int, threads: list[int]) -> int:
        """The most workers to use for this round, or 0 if one core of the client is as quick.

        Each worker is sent `task_bytes`, and `own_bytes` is the rest of the traffic, in all. `threads` has an
        entry for each worker of the cluster.
        """
        shared, call = work / fmean(threads), CALL_WORK + task_bytes * BYTE_WORK

        def time_on(count: int) -> float:
            return min(shared / count + count * call + own_bytes * BYTE_WORK, work) if count else work

        best = min(max(round(math.sqrt(shared / call)), 1), self._most)
        self._lost += time_on(self._count) - time_on(best)
        if self._lost > self.held_bytes * BYTE_WORK:
            self._count, self._lost = best, 0.0
        # A lone worker is given what two would be, since it still relieves the client.
        return self._count if time_on(min(self._count, max(len(threads), 2))) < work else 0
