"""Prepares an X whose columns have names. They may come in any order, and extra ones are ignored."""

from svmd.app.data.columns.lookup import match_names
from svmd.app.data.features.interface import Preparation, Prepared
from svmd.app.data.tables.matrix import name_features
from svmd.app.data.tables.table import Table
from svmd.app.errors import ProblemError
from svmd.solver.matrices import Floats


def from_named_matrix(preparation: Preparation, X: Floats, names: list[str]) -> Prepared:
    name_features(names, X.shape[1])
    if takes_matrix(preparation):
        places: dict[str | None, int] = {name: place for place, name in enumerate(names)}
        found = match_names(preparation.columns, names)
        if None not in found:
            return preparation.from_matrix(X.take([places[name] for name in found], axis=1))
    return _from_table(preparation, X, names)


def takes_matrix(preparation: Preparation) -> bool:
    """Whether each column is one number. Otherwise some of X's numbers are categories or dates."""
    return preparation.features == preparation.columns and not preparation.encoding.numbers.dates


def named_table(X: Floats, names: list[str]) -> Table:
    import polars as pl  # slow to import, and most models do not need it

    from svmd.app.data.tables.names import escape_names

    return escape_names(Table(pl.DataFrame(dict(zip(names, X.T, strict=True))), typed=True))


def _from_table(preparation: Preparation, X: Floats, names: list[str]) -> Prepared:
    try:
        return preparation.from_table(named_table(X, names))
    except ProblemError as error:
        if (problem := error.problem).field == "file":
            problem.field = "feature_names" if problem.code == "missing_column" else "X"
        raise
