"""The bound on prepared rows, checked before they are allocated."""

from svmd.app.errors import ProblemError


def check_cells(n_rows: int, n_cells: int, max_cells: int) -> None:
    """A dense matrix has rows × features cells, and a sparse one those that it stores."""
    if n_cells > max_cells:
        raise ProblemError(
            "too_many_cells",
            f"Once prepared, these {n_rows:,} rows hold {n_cells:,} values, and the limit is {max_cells:,}. "
            "Send fewer rows, train on fewer columns, or raise SVMD_MAX_PREPARED_CELLS.",
        )
