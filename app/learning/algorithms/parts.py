"""Predicts a batch of a request's rows."""

from svmd.app.learning.algorithms.interface import Predictor
from svmd.solver.errors import KernelOverflowError
from svmd.solver.matrices import Indices, Matrix
from svmd.solver.one_vs_one import Votes


def vote_on_part(predictor: Predictor, X: Matrix, part: slice | Indices) -> Votes:
    """Keeps every machine's decision value. An overflow error numbers its row within all of X."""
    try:
        return predictor.predict(X[part], keep_pairs=True)
    except KernelOverflowError:
        predictor.predict(X)  # fails too, and numbers the row as it was sent
        raise
