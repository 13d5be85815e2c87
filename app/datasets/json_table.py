"""Builds the table of a `POST /datasets` request, from `records` or from `X` and `y`."""

from dataclasses import replace

from svmd.app.data.features.named import named_table
from svmd.app.data.tables.bounds import check_columns
from svmd.app.data.tables.labels import check_types
from svmd.app.data.tables.matrix import check_length, name_features, read_matrix
from svmd.app.data.tables.records import table_from_columns, table_from_records
from svmd.app.data.tables.table import Table
from svmd.app.datasets.schemas import DatasetRequest
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

Y_COLUMN = "y"


def table_from_request(request: DatasetRequest, settings: Settings) -> Table:
    return replace(_read_table(request, settings), keep_case=request.keep_case)


def _read_table(request: DatasetRequest, settings: Settings) -> Table:
    if request.records is not None:
        for name in ("X", "y", "feature_names"):
            if getattr(request, name) is not None:
                detail = f"{name} does not go with records. Send either records, or X and y."
                raise ProblemError("option_does_not_apply", detail, field=name)
        return table_from_records(request.records, settings)
    if request.X is None:
        detail = "There are no rows. Send records, X and y, or feedback; a file goes to /datasets/file."
        raise ProblemError("missing_field", detail, field="records")
    X = read_matrix(request.X)
    check_columns(X.shape[1] + (request.y is not None), settings, "X")
    names = name_features(request.feature_names, X.shape[1])
    table = named_table(X, names)
    if request.y is None:
        return table
    if Y_COLUMN in names:
        detail = "feature_names holds 'y', which names the column of labels. Give that feature another name."
        raise ProblemError("invalid_value", detail, field="feature_names", column=names.index(Y_COLUMN))
    check_length("y", len(request.y), len(X))
    check_types(request.y)
    labels = table_from_columns({Y_COLUMN: list(request.y)})
    return Table(table.cells.hstack(labels.cells), typed=True, numbers=labels.numbers, label_column=Y_COLUMN)
