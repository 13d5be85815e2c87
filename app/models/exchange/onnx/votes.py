"""Decision values to a class, its margin and probabilities, as svmd.solver computes them."""

import numpy as np

from svmd.app.learning.algorithms.svm_imported import machines_in_order
from svmd.app.models.exchange.onnx.graph import FLOAT, Graph, Value
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import Boundary, machines_by_class
from svmd.solver.probability.coupling import MAX_PAIR_LOG_ODDS, MIN_PROBABILITY
from svmd.solver.probability.platt import Sigmoids


def vote(
    graph: Graph, values: Value, n_classes: int, weight_norms: Floats, boundary: Boundary
) -> list[Value]:
    """Winners, distances and whether inside the margin, each of shape (rows, 1)."""
    op, (cut, edge) = graph.op, boundary
    shifted = op("Sub", values, cut) if cut else values
    winners, distances, margins = _count_votes(
        graph, shifted, op("Greater", values, cut), n_classes, weight_norms
    )
    return [winners, distances, op("Less", op("Abs", values) if cut else margins, edge)]


def vote_as_libsvm(
    graph: Graph, values: Value, order: Indices, weight_norms: Floats, edge: float
) -> list[Value]:
    """Ties follow the `order` of the classes in the model's file, and f = 0 votes for the later of them."""
    op, (machines, signs) = graph.op, machines_in_order(order)
    values = op("Mul", op("Gather", values, machines, axis=1), signs)
    for_later = op("GreaterOrEqual", values, 0.0)
    winners, distances, margins = _count_votes(graph, values, for_later, len(order), weight_norms[machines])
    return [op("Gather", order, winners), distances, op("Less", margins, edge)]


def _count_votes(
    graph: Graph, values: Value, for_later: Value, n_classes: int, weight_norms: Floats
) -> list[Value]:
    """Winners, and their distance and |f| against the closest rival."""
    op, (machines, signs) = graph.op, machines_by_class(n_classes)
    wins = op("Equal", op("Gather", for_later, machines, axis=1), signs > 0)
    winners = op("ArgMax", op("ReduceSum", op("Cast", wins, to=FLOAT), [2], keepdims=0), axis=1)
    flat = op("Squeeze", winners, [1])
    own = op("Gather", machines, flat)
    margins = op("Mul", op("GatherElements", values, own, axis=1), op("Gather", signs, flat))
    distances = op("Div", margins, op("Gather", np.where(weight_norms > 0, weight_norms, np.nan), own))
    negated = op("Neg", op("Where", op("IsNaN", distances), margins, distances))
    closest = _first_largest(graph, negated)
    distance, margin = (op("Abs", op("GatherElements", v, closest, axis=1)) for v in (distances, margins))
    return [winners, distance, margin]


def _first_largest(graph: Graph, values: Value) -> Value:
    """ArgMax, which older runtimes lack for doubles."""
    op = graph.op
    is_largest = op("Equal", values, op("ReduceMax", values, [1]))
    return op("ArgMax", op("Cast", is_largest, to=FLOAT), axis=1)


def probabilities(graph: Graph, values: Value, sigmoids: Sigmoids) -> Value:
    """(rows, classes), from f(x) of shape (rows, machines)."""
    op = graph.op
    log_odds = op("Add", op("Mul", values, sigmoids.slopes), sigmoids.offsets)
    if sigmoids.n_classes == 2:
        shares = _expit(graph, op("Mul", log_odds, [-1.0, 1.0]))
    else:
        shares = _couple(graph, log_odds, sigmoids.n_classes)
    return op("Max", shares, MIN_PROBABILITY)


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
    bounded = op("Max", op("Min", log_odds, MAX_PAIR_LOG_ODDS), -MAX_PAIR_LOG_ODDS)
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
