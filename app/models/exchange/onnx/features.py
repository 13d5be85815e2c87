"""The graph's inputs, and the prepared rows that they give."""

import numpy as np

from svmd.app.data.columns.column import ColumnSpec
from svmd.app.data.features.estimator import EstimatorPreparation
from svmd.app.data.features.imported import ImportedPreparation
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.numbers import NumericEncoder
from svmd.app.data.features.table import TablePreparation
from svmd.app.errors import quote
from svmd.app.models.exchange.onnx import dates
from svmd.app.models.exchange.onnx.categories import indicators
from svmd.app.models.exchange.onnx.graph import DOUBLE, FLOAT, STRING, Graph, Value, not_exportable

MAX_FLOAT32_ERROR = 0.01  # as a share of the widest range among the prepared features


def input_names(columns: list[str], outputs: list[str]) -> dict[str, str]:
    """A column's input has its name, plus `_input` if that is empty, an output's or holds a NUL."""
    taken, names = {*columns, *outputs}, {}
    for column in columns:
        name = column.replace("\0", "_")
        if name != column or not name or name in outputs:
            name += "_input"
            while name in taken:
                name += "_"
            taken.add(name)
        names[column] = name
    return names


def matrix_features(graph: Graph, preparation: Preparation) -> Value:
    numbers = preparation.encoding.numbers
    _check_float32(numbers)
    X = graph.input("X", FLOAT, "The model's features in order; NaN is a gap", len(numbers.names))
    X = graph.op("Cast", X, to=DOUBLE)
    if isinstance(preparation, ImportedPreparation):
        X = graph.op("Where", preparation.dropped, 0.0, X)
    X = _scale(graph, X, graph.op("IsNaN", X), numbers)
    if isinstance(preparation, EstimatorPreparation) and preparation.limits is not None:
        X = graph.op("Min", graph.op("Max", X, preparation.limits[0]), preparation.limits[1])
    return X


def table_features(graph: Graph, preparation: TablePreparation, names: dict[str, str]) -> Value:
    op, encoding = graph.op, preparation.encoding
    if encoding.words:
        raise not_exportable(
            f"The column {quote(encoding.words[0].name)} is free text, and ONNX has no standard operators "
            "that split text into words as this model does.",
            "Train again with the text columns in `ignore` or `categorical`",
        )
    specs = {spec.name: spec for spec in preparation.specs}
    cells = {name: _column(graph, names[name], spec) for name, spec in specs.items()}
    blocks = [indicators(graph, cells[part.name], part, specs[part.name]) for part in encoding.indicators]
    for encoder in encoding.date_parts:
        blocks += dates.part_indicators(graph, cells[encoder.name], encoder)
    if encoding.numbers.names:
        X = op("Concat", *(cells[name] for name in dict.fromkeys(encoding.numbers.columns)), axis=1)
        blocks.insert(0, _scale(graph, X, op("Or", op("IsNaN", X), op("IsInf", X)), encoding.numbers))
    return op("Concat", *blocks, axis=1)


def _column(graph: Graph, name: str, spec: ColumnSpec) -> Value:
    """The column's input, of shape (rows, 1) or a vector's (rows, length). Dates are converted to days."""
    if spec.kind == "vector":
        return graph.input(name, DOUBLE, "A vector; NaN is a gap", spec.width)
    kind, description = STRING, "A category; an empty string is a gap"
    if spec.kind == "numeric":
        unit = {"": "", "%": ", with 12% as 0.12"}.get(spec.unit, f" in {spec.unit}")
        kind, description = DOUBLE, f"A number{unit}; NaN is a gap"
    elif spec.kind == "date":
        description = f"Written as {dates.form_of(spec)}; an empty string is a gap"
    cells = graph.op("Unsqueeze", graph.input(name, kind, description), [1])
    return dates.days(graph, cells, spec) if spec.kind == "date" else cells


def _scale(graph: Graph, X: Value, missing: Value, numbers: NumericEncoder) -> Value:
    op = graph.op
    X = op("Where", missing, numbers.fill, X)
    return X if numbers.scale == "none" else op("Div", op("Sub", X, numbers.shift), numbers.spread)


@np.errstate(over="ignore", invalid="ignore")
def _check_float32(numbers: NumericEncoder) -> None:
    """Refuses a feature whose values the float32 input X cannot tell apart, such as close Unix times."""
    largest = np.maximum(np.abs(numbers.low), np.abs(numbers.high))
    rounded = largest.astype(np.float32)
    steps = np.spacing(rounded).astype(float)
    errors = np.where(numbers.low < numbers.high, steps / 2, np.abs(rounded - largest)) / numbers.spread
    widest = ((numbers.high - numbers.low) / numbers.spread).max()
    lost = ~(errors <= MAX_FLOAT32_ERROR * widest)
    if widest > 0 and lost.any():
        at = int(lost.argmax())
        raise not_exportable(
            f"The ONNX input X is float32, which cannot tell apart the values of feature "
            f"{quote(numbers.names[at])}: they run from {numbers.low[at]:.15g} to {numbers.high[at]:.15g}.",
            "Train from records or a table file, whose ONNX inputs are double; shift or rescale the feature",
        )
