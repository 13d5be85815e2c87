"""Builds an ONNX graph. A value is its name, and any other operand becomes a constant."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from svmd.app.errors import ProblemError

Value: TypeAlias = str

BOOL, DOUBLE, FLOAT = TensorProto.BOOL, TensorProto.DOUBLE, TensorProto.FLOAT
INT64, STRING = TensorProto.INT64, TensorProto.STRING
OPSET = 20  # the first that can match and split strings
ROWS = "rows"
MAX_BYTES = 1 << 30  # an ONNX file holds at most 2 GiB, and writing one takes several copies
USE_SVMD_FORMAT = "export with format=svmd, which holds any model"


def not_exportable(reason: str, remedy: str = "") -> ProblemError:
    advice = f"{remedy}, or {USE_SVMD_FORMAT}" if remedy else f"Instead, {USE_SVMD_FORMAT}"
    return ProblemError("not_exportable", f"{reason} {advice}.", field="format")


def string_constant(value: str) -> Any:
    """A string constant, since a bare string names a value."""
    return np.array(value, object)


class Graph:
    def __init__(self, reserved: Iterable[str]) -> None:
        """No inner value takes one of the `reserved` names."""
        taken = set(reserved)
        self._names = (name for number in count() if (name := f"_{number}") not in taken)
        self._graph = onnx.GraphProto(name="svmd")
        self._nodes = self._graph.node
        self._bytes = 0

    def input(self, name: str, kind: int, description: str, *widths: int) -> Value:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, [ROWS, *widths], description))
        return name

    def output(self, name: str, value: Value, kind: int, *widths: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, kind, [ROWS, *widths]))

    def op(self, operator: str, *operands: Any, **attributes: Any) -> Value:
        return self.op_many(operator, 1, *operands, **attributes)[0]

    def op_many(self, operator: str, n_results: int, *operands: Any, **attributes: Any) -> list[Value]:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        results = [next(self._names) for _ in range(n_results)]
        self._nodes.append(helper.make_node(operator, inputs, results, **attributes))
        return results

    def checked_gather(self, table: Any, indices: Value | int, valid: Value, reason: str) -> Value:
        """table[indices]. Unless all are `valid`, the run fails with an error that contains `reason`.

        ONNX has no assertion, but an index out of bounds is an error.
        """
        checked = self.op("Where", valid, indices, len(table))
        return self.op("Gather", table, checked, name=f"{reason} ({checked})")

    def in_blocks(
        self,
        rows: Value,
        block: int,
        step: Callable[[Value], list[Value]],
        results: Sequence[tuple[int, int]],
    ) -> list[Value]:
        """Applies `step` to at most `block` rows at a time. `results` gives each one's type and width."""
        op = self.op
        n, width = op("Shape", rows, end=1), op("Shape", rows, start=1)
        wanted = op("Max", n, [1])
        n_blocks = op("Div", op("Add", wanted, [block - 1]), [block])
        height = op("Div", op("Add", wanted, op("Sub", n_blocks, [1])), n_blocks)
        padding = op("Concat", [0, 0], op("Sub", op("Mul", n_blocks, height), n), [0], axis=0)
        blocks = op("Reshape", op("Pad", rows, padding), op("Concat", n_blocks, height, width, axis=0))

        body, part, outer = onnx.GraphProto(name="block"), next(self._names), self._nodes
        self._nodes = body.node
        body.input.append(helper.make_tensor_value_info(part, DOUBLE, None))
        for value, (kind, _) in zip(step(part), results, strict=True):
            body.output.append(helper.make_tensor_value_info(op("Identity", value), kind, None))
        self._nodes = outer

        stacks = self.op_many("Scan", len(results), blocks, body=body, num_scan_inputs=1)
        return [
            op("Slice", op("Reshape", stack, [-1, columns]), [0], n, [0])
            for stack, (_, columns) in zip(stacks, results, strict=True)
        ]

    def check_size(self, n_bytes: int) -> None:
        if self._bytes + n_bytes > MAX_BYTES:
            reason = f"As ONNX this model would take over {MAX_BYTES >> 20:,} MiB."
            raise not_exportable(reason, "Train it on fewer rows, features or classes")

    def to_bytes(self, metadata: dict[str, str]) -> bytes:
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model_gen_version(self._graph, opset_imports=opsets, producer_name="svmd")
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> Value:
        array, name = np.asarray(value), next(self._names)
        self.check_size(array.nbytes)
        self._bytes += array.nbytes
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name
