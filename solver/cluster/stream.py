"""A landmark fit's rows, on a cluster. Each worker holds some shards, and a pass sends the landmarks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from svmd.solver.cluster.agent import pack
from svmd.solver.cluster.connection import Cluster
from svmd.solver.cluster.shards import Shards
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.stream import Run, TiledStream
from svmd.solver.kernels.tiles import ENTRY_WORK, Panel
from svmd.solver.matrices import Floats, Matrix, Precision, entries_per_row
from svmd.solver.threads import Threads

ROW_BYTES = 16  # a pass sends a row's number, and sends its weight or receives its score


class ShardedStream(TiledStream):
    def __init__(self, X: Matrix, kernel: Kernel, centre: Floats, threads: Threads, cluster: Cluster) -> None:
        super().__init__(X, kernel, centre, threads)
        spans = self._shards

        def load(pieces: list[int]) -> Iterator[bytes]:
            yield pack((kernel, centre))
            yield from (pack(X[spans[piece]]) for piece in pieces)

        self._held = Shards(cluster, len(spans), load)

    def _multiply_runs(
        self, runs: list[Run], panel: Panel, beta: Floats | None
    ) -> list[tuple[Floats, Floats]]:
        by_shard, shard_rows = defaultdict(list), self._shards[0].stop
        for number, run in enumerate(runs):
            by_shard[int(run.rows[0]) // shard_rows].append(number)

        def own_runs(pieces: list[int]) -> list[tuple[int, Run]]:
            return [
                (place, runs[number]._replace(rows=runs[number].rows % shard_rows))
                for place, piece in enumerate(pieces)
                for number in by_shard[piece]
            ]

        n_rows = sum(len(run.rows) for run in runs)
        work = n_rows * len(panel.rows) * (entries_per_row(self._X) + ENTRY_WORK)
        task = partial(_multiply, panel.points.X, panel.values.dtype.type, beta)
        if not (found := self._held.map(task, work, n_rows * ROW_BYTES, own_runs)):
            return super()._multiply_runs(runs, panel, beta)
        results: dict[int, tuple[Floats, Floats]] = {}
        for pieces, products in found:
            results.update(zip((n for piece in pieces for n in by_shard[piece]), products, strict=True))
        return [results[number] for number in range(len(runs))]


def _multiply(
    landmarks: Matrix,
    precision: Precision,
    beta: Floats | None,
    threads: Threads,
    held: list[Any],
    runs: list[tuple[int, Run]],
) -> list[tuple[Floats, Floats]]:
    """Rebuilds the panel from the landmarks' rows, which are a third of its size to send."""
    (kernel, centre), *shards = held
    panel = TiledStream(landmarks, kernel, centre, threads).panel(np.arange(landmarks.shape[0]), precision)
    streams = [TiledStream(shard, kernel, centre, threads) for shard in shards]
    return threads.map(lambda task: streams[task[0]].multiply(task[1], panel, beta), runs)
