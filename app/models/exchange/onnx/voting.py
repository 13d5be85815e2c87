"""The machines' values to a class and its margin, as svmd.solver.one_vs_one decides them."""

import numpy as np

from svmd.app.learning.algorithms.svm_imported import machines_in_order
from svmd.app.models.exchange.onnx.graph import FLOAT, Graph, Value
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import contests


def vote(graph: Graph, values: Value, n_classes: int, weight_norms: Floats) -> list[Value]:
    """Winners, distances and whether inside the margin, each of shape (rows, 1)."""
    return _count_votes(graph, values, graph.op("Greater", values, 0.0), n_classes, weight_norms)


def vote_as_libsvm(graph: Graph, values: Value, order: Indices, weight_norms: Floats) -> list[Value]:
    """Ties follow the `order` of the classes in the model's file, and f = 0 votes for the later of them."""
    op, (machines, signs) = graph.op, machines_in_order(order)
    values = op("Mul", op("Gather", values, machines, axis=1), signs)
    for_later = op("GreaterOrEqual", values, 0.0)
    winners, *margins = _count_votes(graph, values, for_later, len(order), weight_norms[machines])
    return [op("Gather", order, winners), *margins]


def _count_votes(
    graph: Graph, values: Value, for_later: Value, n_classes: int, weight_norms: Floats
) -> list[Value]:
    op, (machines, signs) = graph.op, contests(n_classes)
    wins = op("Equal", op("Gather", for_later, machines, axis=1), signs > 0)
    winners = op("ArgMax", op("ReduceSum", op("Cast", wins, to=FLOAT), [2], keepdims=0), axis=1)
    flat = op("Squeeze", winners, [1])
    own = op("Gather", machines, flat)
    margins = op("Mul", op("GatherElements", values, own, axis=1), op("Gather", signs, flat))
    distances = op("Div", margins, op("Gather", np.where(weight_norms > 0, weight_norms, np.nan), own))
    negated = op("Neg", op("Where", op("IsNaN", distances), margins, distances))
    closest = _first_largest(graph, negated)
    distance, margin = (op("Abs", op("GatherElements", v, closest, axis=1)) for v in (distances, margins))
    return [winners, distance, op("Less", margin, 1.0)]


def _first_largest(graph: Graph, values: Value) -> Value:
    """ArgMax, which older runtimes lack for doubles."""
    op = graph.op
    is_largest = op("Equal", values, op("ReduceMax", values, [1]))
    return op("ArgMax", op("Cast", is_largest, to=FLOAT), axis=1)
