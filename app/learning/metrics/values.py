"""The metrics of a model that has no classes."""

import numpy as np

from svmd.app.learning.metrics.resampling import each_once, resampled_mean
from svmd.app.learning.metrics.scored import Estimates
from svmd.solver.matrices import Floats


def _variance(p: Estimates, counts: Floats) -> Floats:
    """Of the target. NaN where it is constant."""
    centred = p.y - np.median(p.y)
    variances = resampled_mean(centred**2, counts) - resampled_mean(centred, counts) ** 2
    return np.where(variances > 0, variances, np.nan)


@np.errstate(over="ignore")
def _squared_errors(p: Estimates) -> Floats:
    return p.residuals**2


def r2(p: Estimates, counts: Floats) -> Floats:
    return 1 - resampled_mean(_squared_errors(p), counts) / _variance(p, counts)


def r2_losses(p: Estimates) -> Floats:
    return np.nan_to_num(_squared_errors(p) / (len(p) * _variance(p, each_once(p))))


def rmse(p: Estimates, counts: Floats) -> Floats:
    return np.sqrt(resampled_mean(_squared_errors(p), counts))


def rmse_losses(p: Estimates) -> Floats:
    return _squared_errors(p) / (2 * len(p) * (float(rmse(p, each_once(p))[0]) or 1))


def mae(p: Estimates, counts: Floats) -> Floats:
    return resampled_mean(np.abs(p.residuals), counts)


def flagged(p: Estimates, counts: Floats) -> Floats:
    return resampled_mean(p.values < 0, counts)
