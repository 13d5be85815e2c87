"""A limit on the true error, from errors counted on rows that the model never saw."""

from scipy.special import betainccinv


def held_out_limit(errors: int, rows: int, delta: float) -> float:
    """Clopper–Pearson, one-sided: the error rate at which so few errors have probability δ."""
    return 1.0 if errors >= rows else float(betainccinv(errors + 1, rows - errors, delta))
