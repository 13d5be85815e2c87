"""The limit on the size of prepared rows, checked before they are allocated."""

from svmd.app.errors import ProblemError


def check_cells(n_rows: int, n_cells: int, max_cells: int, so_far: bool = False) -> None:
    """`n_cells` is rows × features for a dense matrix, and the number of stored values for a sparse one."""
    if n_cells > max_cells:
        count = f"at least {n_cells:,}" if so_far else f"{n_cells:,}"
        raise ProblemError(
            "too_many_cells",
            f"Once prepared, these {n_rows:,} rows hold {count} values, and the limit is {max_cells:,}. "
            "Send fewer rows, train on fewer columns, or raise SVMD_MAX_PREPARED_CELLS.",
        )
