"""f(x) of every machine, as svmd.solver.svm.predict computes it."""

import math

import numpy as np
from scipy.sparse import csr_array

from svmd.app.models.exchange.onnx.graph import Graph, Value
from svmd.solver.kernels.functions import Polynomial, Sigmoid
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import FAR_NORM
from svmd.solver.matrices import Floats, Matrix, dense
from svmd.solver.model import KernelModel
from svmd.solver.threads import Threads

MAX_ALWAYS_DENSE = 1 << 20  # entries
MIN_DENSE_SHARE = 0.05  # of non-zeros


class Machines:
    """Works on transposed rows, so that gathering a feature or a support vector copies contiguous memory."""

    def __init__(self, graph: Graph, model: KernelModel) -> None:
        self._graph, self._model = graph, model
        self._far = np.empty(0, np.intp)
        self._has_vectors = model.linear_weights is None and len(model.support_rows) > 0
        if self._has_vectors:
            points = Points(model.support_vectors, model.kernel, model.centre, Threads())
            self._factor = _dense_or_sparse(points.augmented)
            if model.kernel.stationary:
                self._far = np.flatnonzero(points.norms > FAR_NORM)
        elif model.linear_weights is not None:
            self._factor = _dense_or_sparse(model.linear_weights)
        else:  # stopped before its first step, so f is the intercept
            self._factor = np.zeros((len(model.intercepts), len(model.centre)))

    @property
    def cells_per_row(self) -> int:
        """The size of the largest intermediate values, for one row."""
        products = 0 if isinstance(self._factor, np.ndarray) else self._factor.nnz
        return int(sum(self._factor.shape) + products + len(self._far) * len(self._model.centre))

    def values(self, X: Value) -> Value:
        """(rows, machines), from prepared rows."""
        op = self._graph.op
        if not self._has_vectors and isinstance(self._factor, np.ndarray):
            # Older runtimes fuse Transpose and MatMul into an operator that takes no doubles.
            return op("Add", op("MatMul", X, self._factor.T), self._model.intercepts)
        x = op("Transpose", X)
        sums = self._sum_by_machine(self._kernel(x)) if self._has_vectors else self._times(x)
        return op("Add", op("Transpose", sums), self._model.intercepts)

    def _times(self, x: Value) -> Value:
        op, factor = self._graph.op, self._factor
        if isinstance(factor, np.ndarray):
            return op("MatMul", factor, x)
        # ONNX has no sparse product, so each entry's term is added to its row.
        entries = factor.tocoo()
        terms = op("Mul", op("Gather", x, entries.col.astype(np.int32)), entries.data[:, None])
        targets = op("Expand", entries.row.astype(np.int32)[:, None], op("Shape", terms))
        zeros = op("Expand", 0.0, op("Concat", [factor.shape[0]], op("Shape", x, start=1), axis=0))
        return op("ScatterElements", zeros, targets, terms, reduction="add")

    def _kernel(self, x: Value) -> Value:
        """(support vectors, rows), from one product of the wide rows of svmd.solver.kernels.points."""
        op, kernel = self._graph.op, self._model.kernel
        z = op("Mul", op("Sub", x, self._model.centre[:, None]), kernel.scale)
        ones = op("Expand", 1.0, op("Concat", [1], op("Shape", x, start=1), axis=0))
        if kernel.stationary:
            offsets = op("Mul", op("ReduceSum", op("Mul", z, z), [0]), -0.5)
        else:
            offsets = op("Mul", ones, kernel.offset(0.0))
        arguments = self._times(op("Concat", z, ones, offsets, axis=0))
        if kernel.stationary:
            return op("Exp", self._measure_far_vectors(arguments, x) if len(self._far) else arguments)
        if isinstance(kernel, Polynomial):
            return op("Pow", arguments, float(kernel.degree))
        return op("Tanh", arguments) if isinstance(kernel, Sigmoid) else arguments

    def _measure_far_vectors(self, exponents: Value, x: Value) -> Value:
        """Far from the centre the matrix product suffers cancellation, so compute ‖s − x‖² directly."""
        op, model = self._graph.op, self._model
        self._graph.check_size(8 * len(self._far) * len(model.centre))
        vectors: Floats = dense(model.support_vectors[self._far])
        differences = op("Sub", vectors[:, :, None], x)
        squares = op("ReduceSum", op("Mul", differences, differences), [1], keepdims=0)
        return op("ScatterND", exponents, self._far[:, None], op("Mul", squares, -float(model.kernel.gamma)))

    def _sum_by_machine(self, K: Value) -> Value:
        """Sums each group's vectors once for each of its machines. A machine adds the sums of its groups."""
        op, (betas, groups, machines) = self._graph.op, self._model.layout()
        if len(machines) == 1:
            return op("MatMul", betas.T, K)
        members = [np.flatnonzero(groups == group) for group in range(len(machines))]
        joined = op("Concat", *(op("MatMul", betas[own].T, op("Gather", K, own)) for own in members), axis=0)
        first, second = machines.ravel().argsort(kind="stable").reshape(-1, 2).T
        return op("Add", op("Gather", joined, first), op("Gather", joined, second))


def _dense_or_sparse(matrix: Matrix) -> Matrix:
    """Dense, which multiplies far faster, unless that would be large and nearly all zeros."""
    entries = math.prod(matrix.shape)
    filled = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.nnz
    is_dense = entries <= MAX_ALWAYS_DENSE or filled >= MIN_DENSE_SHARE * entries
    return dense(matrix) if is_dense else csr_array(matrix)
