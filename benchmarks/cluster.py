"""A fit on two one-thread Dask workers beside two local threads, and estimates for larger clusters."""

import argparse
import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import SCORED_ROWS, in_fresh_process
from benchmarks.problems import COVTYPE, DEFAULT_DATA, Split
from benchmarks.tables import markdown, setting
from svmd.solver.cluster.connection import Cluster, Round
from svmd.solver.cluster.placement import ClusterPlacement
from svmd.solver.cluster.shards import Shards
from svmd.solver.control import Control
from svmd.solver.kernels.functions import Rbf, resolve_gamma
from svmd.solver.matrices import Indices
from svmd.solver.options import SvmOptions
from svmd.solver.placement import Placement
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.predict import Predictor
from tests.support.cluster import DaskCluster

WORKERS, ESTIMATED_WORKERS = 2, (16, 64)
PROBES, PROBE_BYTES = 100, 1 << 20


@dataclass(frozen=True)
class RoundCost:
    """The seconds that a round takes beyond its arithmetic, if one client serves the workers in turn."""

    per_worker: float
    per_byte: float

    def of(self, measured: Round, workers: int) -> float:
        return (
            workers * self.per_worker + (workers * measured.task_bytes + measured.own_bytes) * self.per_byte
        )

    def scaled(self, measured: Round, cluster_size: int) -> float:
        """The round's seconds on a cluster of this size, with a core for each worker."""
        arithmetic = max(measured.seconds - self.of(measured, measured.workers), 0) * measured.workers
        workers = min(cluster_size, measured.max_workers)
        return arithmetic / workers + self.of(measured, workers)


def measure_round_cost(cluster: Cluster) -> RoundCost:
    def empty_round(sent: int) -> float:
        shards = Shards(cluster, WORKERS, lambda _: ())
        for _ in range(PROBES):
            # The task takes any arguments and does nothing. Its stated work keeps it on the workers.
            shards.map("".format, 1e15, 0, lambda _: bytes(sent))
        return statistics.median(each.seconds for each in cluster.rounds[-PROBES:])

    empty, loaded = empty_round(0), empty_round(PROBE_BYTES)
    return RoundCost(empty / WORKERS, (loaded - empty) / (WORKERS * PROBE_BYTES))


def timed_fit(split: Split, landmarks: int | None, placement: Placement) -> tuple[float, Indices]:
    """The seconds, connecting included, and the labels of the test rows."""
    options = SvmOptions(Rbf(resolve_gamma("scale", split.X)), COVTYPE.C, landmarks=landmarks)
    start = time.perf_counter()
    fit = fit_svm(split.X, split.y, options, control=Control(threads=lambda: WORKERS, backend=placement))
    seconds = time.perf_counter() - start
    assert all(certificate.converged for certificate in fit.certificates)
    return seconds, Predictor(fit.model).predict(split.X_test[:SCORED_ROWS]).winners


def compare(rows: int, landmarks: int | None, data: Path) -> list[dict[str, str]]:
    split = replace(COVTYPE, rows=rows).load(data)
    local, local_labels = timed_fit(split, landmarks, Placement())
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(DaskCluster(Path(folder), nanny=True)) as processes,
        ClusterPlacement(processes.address) as probe,
        ClusterPlacement(processes.address) as placement,
    ):
        processes.resize(WORKERS)
        cost = measure_round_cost(probe.cluster)  # the workers import svmd here, before the clock starts
        probe.close()
        remote, labels = timed_fit(split, landmarks, placement)
    rounds = placement.cluster.rounds
    on_client = remote - sum(each.seconds for each in rounds)
    figures = {
        "two local threads, s": f"{local:.1f}",
        "two workers, s": f"{remote:.1f}",
        "workers ÷ threads": f"{remote / local:.2f}×",
        "labels that differ": f"{np.count_nonzero(labels != local_labels)} of {len(labels):,}",
        "rounds on the workers": f"{len(rounds):,}",
        "outside those rounds, s": f"{on_client:.1f}",
        "an empty round, ms for each worker": f"{cost.per_worker * 1e3:.2f}",
        "sending, ms for each MB": f"{cost.per_byte * 1e9:.2f}",
    }
    for size in ESTIMATED_WORKERS:
        seconds = on_client + sum(cost.scaled(each, size) for each in rounds)
        figures[f"{size} workers, s (an estimate)"] = f"{seconds:.1f}"
    title = f"{len(split.y):,} covtype rows, " + (f"{landmarks:,} landmarks" if landmarks else "exact")
    return [{title: name, "": value} for name, value in figures.items()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--landmarks", type=int, help="by default the fit is exact")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    if message := COVTYPE.missing_from(arguments.data):
        parser.error(message)
    print(setting("distributed"), end="\n\n", flush=True)
    print(markdown(in_fresh_process(compare, arguments.rows, arguments.landmarks, arguments.data)))


if __name__ == "__main__":
    main()
