"""The machines' values to a class and its margin, as solver.voting decides them."""

import numpy as np

from app.exchange.onnx.graph import DOUBLE, FLOAT, Graph, Value
from solver.matrices import Floats, Indices
from solver.voting import contests


def vote(graph: Graph, values: Value, precedence: Indices, weight_norms: Floats) -> list[Value]:
    """Winners, distances and whether inside the margin, each of shape (rows, 1).

    `precedence` lists the classes in the order that settles a tie, whether in votes or at f = 0.
    """
    op, n_classes = graph.op, len(precedence)
    machines, signs = contests(n_classes)
    ranks = precedence.argsort()
    rivals = np.array([np.delete(ranks, own) for own in range(n_classes)])
    every_margin = op("Mul", op("Gather", values, machines, axis=1), signs)
    level = op("And", op("Equal", every_margin, 0.0), ranks[:, None] < rivals)
    wins = op("Cast", op("Or", op("Greater", every_margin, 0.0), level), to=DOUBLE)
    votes = op("Gather", op("ReduceSum", wins, [2], keepdims=0), precedence, axis=1)
    winners = op("Gather", precedence, _first_largest(graph, votes))

    flat = op("Squeeze", winners, [1])
    own = op("Gather", machines, flat)
    margins = op("Mul", op("GatherElements", values, own, axis=1), op("Gather", signs, flat))
    distances = op("Div", margins, op("Gather", np.where(weight_norms > 0, weight_norms, np.nan), own))
    nearness = op("Neg", op("Where", op("IsNaN", distances), margins, distances))
    closest = _first_largest(graph, nearness)
    distance, margin = (op("Abs", op("GatherElements", v, closest, axis=1)) for v in (distances, margins))
    return [winners, distance, op("Less", margin, 1.0)]


def _first_largest(graph: Graph, values: Value) -> Value:
    """Not ArgMax of the values themselves, which older runtimes lack for doubles."""
    op = graph.op
    is_largest = op("Equal", values, op("ReduceMax", values, [1]))
    return op("ArgMax", op("Cast", is_largest, to=FLOAT), axis=1)
