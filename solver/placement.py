"""Where the kernel products of a job or an estimator run: on this machine's cores, a GPU or a cluster."""

from typing import Literal, Self, TypeAlias

from svmd.solver.kernels.backend import Backend
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.threads import Threads

Device: TypeAlias = Literal["cpu", "cuda"]
ComputedOn: TypeAlias = Literal["cpu", "cuda", "dask"]


class Placement:
    """Makes the back end of each fit, and is passed as `Control.backend`. This one uses the local cores.

    A subclass may leave some work to those cores too, so it sets `computed_on` only once it takes some.
    """

    computed_on: ComputedOn = "cpu"

    def __call__(self, points: Points, threads: Threads) -> Backend:
        return TiledBackend(points, threads)

    def check(self) -> None:
        """For a server's start: raises UnavailableError for a fault that will not pass by itself."""

    def close(self) -> None:
        """Frees what its back ends hold outside this process's own memory."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
