"""Chooses a placement. CuPy and Dask are imported only when they are asked for."""

from svmd.solver.errors import UnavailableError
from svmd.solver.gpu.backend import GpuPlacement
from svmd.solver.placement import Device, Placement


def open_placement(device: Device = "cpu", scheduler: str | None = None) -> Placement:
    """Use the result in a `with` block. Raises UnavailableError."""
    if device == "cuda" and scheduler:
        raise UnavailableError(
            "A fit runs on a GPU or on a Dask cluster. Choose cuda or a scheduler, not both."
        )
    if scheduler:
        from svmd.solver.cluster.placement import ClusterPlacement

        return ClusterPlacement(scheduler)
    return GpuPlacement() if device == "cuda" else Placement()
