"""The reply of /predict/file: the uploaded rows as CSV, with the prediction columns appended."""

from collections.abc import Iterator
from itertools import count, pairwise

import polars as pl
from fastapi.responses import StreamingResponse

from svmd.app.data.tables.labels import label_text
from svmd.app.data.tables.names import original_names
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.errors import Notice, quote
from svmd.app.http.warnings import WARNINGS_HEADER, warnings_header
from svmd.app.prediction.schemas import MODEL_HEADER
from svmd.app.prediction.serving import ServedModel
from svmd.app.prediction.spreadsheet import header_line, row_lines

CHUNK_CELLS = 500_000
# The columns after `prediction`, each with its field of Answers. The second set has one for each class.
COLUMNS = {
    "decision_value": "decision_values",
    "distance": "distances",
    "inside_margin": "inside_margin",
    "lower": "lower",
    "upper": "upper",
}
CLASS_COLUMNS = {"probability": "probabilities", "score": "class_scores"}


def predict_to_csv(model: ServedModel, table: Table | SparseTable) -> StreamingResponse:
    """Every row is predicted before the first byte is sent, so a failure is a Problem and not half a file."""
    predictions, warnings = _prediction_columns(model, table)
    own = original_names(table) if isinstance(table, Table) else _sparse_cells(table, slice(0, 1)).columns
    added, renamings = _unique_names(predictions.columns, own)
    headers = {
        MODEL_HEADER: model.id,
        WARNINGS_HEADER: warnings_header([*renamings, *warnings]),
        "Content-Disposition": 'attachment; filename="predictions.csv"',
    }
    return StreamingResponse(
        _lines([*own, *added], table, predictions), headers=headers, media_type="text/csv"
    )


def _prediction_columns(model: ServedModel, table: Table | SparseTable) -> tuple[pl.DataFrame, list[Notice]]:
    """The prediction columns, and the warnings from predicting, reading and preparing the rows."""
    X, warnings = model.preparation.from_table(table)
    answers = model.predict(X)
    labels = pl.Series([label_text(label) for label in model.answerer.labels or []], dtype=pl.String)
    first = labels.gather(answers.predictions) if len(labels) else answers.predictions
    single = {name: getattr(answers, field) for name, field in COLUMNS.items()}
    predictions = pl.DataFrame(
        {"prediction": first} | {name: v for name, v in single.items() if v is not None}
    )
    for prefix, field in CLASS_COLUMNS.items():
        if (values := getattr(answers, field)) is not None:
            names = [f"{prefix}_{label}" for label in labels]
            predictions = predictions.hstack(pl.DataFrame(values, names, orient="row"))
    preparing = (each for each in warnings if each not in table.warnings)
    return predictions, [*answers.warnings, *table.warnings, *preparing]


def _unique_names(wanted: list[str], own: list[str]) -> tuple[list[str], list[Notice]]:
    """Renames prediction columns that clash with the file's, ignoring case as spreadsheets and SQL do."""
    taken = {name.strip().casefold() for name in own}
    used = taken | {name.casefold() for name in wanted}
    names, warnings = [], []
    for name in wanted:
        free = name
        if name.strip().casefold() in taken:
            free = next(numbered for n in count(2) if (numbered := f"{name}_{n}").casefold() not in used)
            used.add(free.casefold())
            message = f"The file has its own column {quote(name)}, so the model's is {quote(free)}."
            warnings.append(Notice(code="answer_renamed", message=message))
        names.append(free)
    return names, warnings


def _lines(names: list[str], table: Table | SparseTable, predictions: pl.DataFrame) -> Iterator[bytes]:
    yield header_line(names)
    width = len(names) + (table.X.nnz // len(predictions) if isinstance(table, SparseTable) else 0)
    step = max(CHUNK_CELLS // width, 1)
    for start in range(0, len(predictions), step):
        rows = slice(start, start + step)
        own = table.cells[rows] if isinstance(table, Table) else _sparse_cells(table, rows)
        # By position, since the file may have a column named like a prediction column.
        columns = [*own.get_columns(), *predictions[rows].get_columns()]
        yield row_lines(pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)]))


def _sparse_cells(table: SparseTable, rows: slice) -> pl.DataFrame:
    """A LIBSVM file may have millions of features, so each row's features go in a single cell."""
    X = table.X[rows]
    entries = zip(X.indices.tolist(), X.data.tolist(), strict=True)
    pairs = [f"{index}:{value}".removesuffix(".0") for index, value in entries]
    features = {"features": [" ".join(pairs[start:end]) for start, end in pairwise(X.indptr.tolist())]}
    labels = {"label": [label_text(label) for label in table.labels[rows]]} if table.labels else {}
    return pl.DataFrame(labels | features)
