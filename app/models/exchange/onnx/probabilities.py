"""Decision values to probabilities, as `svmd.solver.probability` computes them."""

import numpy as np

from svmd.app.models.exchange.onnx.graph import Graph, Value
from svmd.solver.probability.coupling import LEAST_PROBABILITY, MOST_PAIR_LOG_ODDS
from svmd.solver.probability.platt import Sigmoids


def probabilities(graph: Graph, values: Value, sigmoids: Sigmoids) -> Value:
    """(rows, classes), from f(x) of shape (rows, machines)."""
    op = graph.op
    log_odds = op("Add", op("Mul", values, sigmoids.slopes), sigmoids.offsets)
    if sigmoids.n_classes == 2:
        shares = _expit(graph, op("Mul", log_odds, [-1.0, 1.0]))
    else:
        shares = _couple(graph, log_odds, sigmoids.n_classes)
    return op("Max", shares, LEAST_PROBABILITY)


def _expit(graph: Graph, x: Value) -> Value:
    """A runtime's Sigmoid may lose the digits of a small result."""
    op = graph.op
    return op("Reciprocal", op("Add", op("Exp", op("Neg", x)), 1.0))


def _couple(graph: Graph, log_odds: Value, k: int) -> Value:
    """Pairwise coupling, by the second method of Wu, Lin and Weng (2004)."""
    op, identity = graph.op, np.eye(k)
    earlier, later = np.triu_indices(k, 1)
    machines = np.zeros((k, k), np.intp)
    machines[earlier, later] = machines[later, earlier] = np.arange(len(earlier))
    signs = np.sign(np.subtract.outer(range(k), range(k))).astype(float)
    bounded = op("Max", op("Min", log_odds, MOST_PAIR_LOG_ODDS), -MOST_PAIR_LOG_ODDS)
    r = op("Mul", _expit(graph, op("Mul", op("Gather", bounded, machines, axis=1), signs)), 1 - identity)
    system = op("Sub", 1.0, op("Mul", r, op("Transpose", r, perm=[0, 2, 1])))
    system = op("Add", system, op("Mul", op("ReduceSum", op("Mul", r, r), [1]), identity))

    # ONNX has no linear solve. The system is positive definite, so Gauss-Jordan needs no pivoting.
    system = op("Pad", system, [0, 0, 0, 0, 0, 1], 1.0)
    for step in range(k):
        row, column = op("Gather", system, [step], axis=1), op("Gather", system, [step], axis=2)
        row = op("Div", row, op("Gather", row, [step], axis=2))
        system = op("Sub", system, op("Mul", op("Sub", column, identity[:, [step]]), row))
    p = op("Gather", system, k, axis=2)
    return op("Div", p, op("ReduceSum", p, [1]))
