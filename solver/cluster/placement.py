"""Gives large fits to a Dask cluster, and keeps small ones here."""

from importlib.util import find_spec

from svmd.solver.cluster.connection import Cluster
from svmd.solver.cluster.products import ShardedBackend
from svmd.solver.errors import UnavailableError
from svmd.solver.kernels.backend import Backend
from svmd.solver.kernels.points import Points
from svmd.solver.placement import Placement
from svmd.solver.threads import Threads


class ClusterPlacement(Placement):
    """Connects when the first large fit starts, so a small one needs no scheduler."""

    def __init__(self, scheduler: str) -> None:
        if find_spec("distributed") is None:
            raise UnavailableError(
                "A Dask scheduler needs the extra 'dask', which is not installed. "
                "In svmd's checkout, run: pip install '.[dask]'"
            )
        self.cluster = Cluster(scheduler, self._note_use)

    def __call__(self, points: Points, threads: Threads) -> Backend:
        return ShardedBackend(points, threads, self.cluster)

    def close(self) -> None:
        self.cluster.close()

    def _note_use(self) -> None:
        self.computed_on = "dask"
