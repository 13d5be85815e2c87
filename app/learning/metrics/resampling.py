"""Means over resamples. `counts` has shape (rows, resamples), and says how often each one draws each row."""

from collections.abc import Sized

import numpy as np

from svmd.solver.matrices import Floats, Mask


def each_once(p: Sized) -> Floats:
    return np.ones((len(p), 1))


def resampled_mean(terms: Floats | Mask, counts: Floats) -> Floats:
    return np.asarray(np.einsum("r,rb->b", terms.astype(float), counts) / counts.sum(axis=0))
