"""Reads a request's rows from whichever source it names. These functions block, so call them in a thread."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sqlalchemy import Engine

from svmd.app.data.columns.lookup import find_columns, split_names
from svmd.app.data.columns.spill import is_large
from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.examples import Examples, examples_from_matrix
from svmd.app.data.features.feature_options import FeatureOptions
from svmd.app.data.features.fold_keys import OPTIONS, FoldKeys
from svmd.app.data.features.key_columns import keys_from_groups
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.origin import origin_of
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import TargetReader
from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.bounds import check_columns
from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.matrix import check_length, name_features, read_matrix
from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.datasets import store as datasets
from svmd.app.datasets.sources.schemas import ColumnOptions, FileSource, GroupedJsonSource, JsonSource
from svmd.app.datasets.sources.several import ColumnUse, read_several
from svmd.app.errors import ProblemError, quote, suggest
from svmd.app.http.uploads import FileForm
from svmd.app.http.validation import choose_one, refuse_given
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats

# A job gets a copy of a smaller dataset, which is quicker than reading the table a second time.
MIN_SHARED_ROWS, MIN_SHARED_CELLS = 10_000, 1_000_000
LISTS = ("features", "ignore", "categorical", "numeric", "text")  # the options that list columns

Source: TypeAlias = JsonSource | FileSource


@dataclass(frozen=True)
class LabelledMatrix:
    X: Floats
    labels: list[Label]  # empty if none were needed or given
    feature_names: list[str]
    sample_weights: Floats


Rows: TypeAlias = LabelledMatrix | Table | SparseTable


def read_upload(
    form: FileForm, settings: Settings, expected: Sequence[str] = (), text_column: str | None = None
) -> Table | SparseTable:
    table = read_file(
        form.file.path, form.file.filename, form.file_options(), settings, expected, text_column
    )
    form.file.discard()  # the route may wait long for its job
    return table


def read_rows(
    source: Source,
    engine: Engine | None,
    settings: Settings,
    expected: Sequence[str] = (),
    needs_y: bool = True,
    text_column: str | None = None,
    use: ColumnUse | None = None,
) -> Rows:
    """Clears the request's own rows, to free their memory.

    `expected` names columns that help to find a header. Without `use`, every dataset must have them.
    """
    if isinstance(source, FileSource):
        return read_upload(source, settings, [*expected, *filter(None, [source.target])], text_column)
    listed = ["dataset_ids"] if source.dataset_ids else []  # a generated client may send an empty list
    if (field := choose_one(source, ("X", "records", "dataset_id", *listed))) == "X":
        refuse_given(source, ["target"], "the labels of X are in y")
        refuse_given(source, ["keep_case"], "the labels in y are never merged")
        return _read_matrix(source, settings, needs_y)
    refuse_given(source, ["y"], "a table's labels are in the column that target names")
    refuse_given(source, ["feature_names"], "a table names its own columns")
    refuse_given(source, ["sample_weight"], "a table's weights are in the column that weight_column names")
    table: Table | SparseTable
    if source.records:
        table = table_from_records(source.records, settings)
        source.records.clear()
    else:
        if engine is None:
            refuse_given(source, [field], "only a server has datasets")
        assert engine
        if source.dataset_ids:
            use = use or ColumnUse([*expected, *filter(None, [source.target])])
            table = read_several(engine, source.dataset_ids, use, settings)
        else:
            table = datasets.read_table(engine, source.dataset_id or "")
    if source.keep_case is None or isinstance(table, SparseTable):
        return table
    return replace(table, keep_case=source.keep_case)


def read_examples(
    source: GroupedJsonSource | FileSource,
    options: ColumnOptions,
    reader: TargetReader,
    engine: Engine | None,
    settings: Settings,
) -> Examples:
    """Reads the rows as training examples, with their columns chosen and their target read."""
    rows = read_training_rows(source, options, reader, engine, settings, column_use(source, options))
    return examples_from_rows(rows, source, options, reader, engine, settings)


def column_use(source: Source, options: ColumnOptions) -> ColumnUse:
    named = [source.target, *(getattr(options, name) for name in ("weight_column", *OPTIONS.values()))]
    listed = [column for name in LISTS if name != "ignore" for column in getattr(options, name) or ()]
    ignored = options.ignore or []
    needed = [name for name, found in find_columns(listed, ignored).items() if found is None]
    return ColumnUse([*filter(None, named), *needed], ignored, others_needed=not options.features)


def read_training_rows(
    source: GroupedJsonSource | FileSource,
    options: ColumnOptions,
    reader: TargetReader,
    engine: Engine | None,
    settings: Settings,
    use: ColumnUse,
) -> Rows:
    groups = source.groups if isinstance(source, GroupedJsonSource) else None
    named = {name: getattr(options, name) for name in OPTIONS.values()}
    _check_one_scheme({"groups": groups or None} | named, options)
    rows = read_rows(source, engine, settings, needs_y=reader.needed, use=use)
    if isinstance(source, FileSource) and isinstance(rows, Table):
        for name in LISTS:  # in place, because a comparison repeats the request's fields as JSON
            if typed := getattr(options, name):
                setattr(options, name, split_names(typed, rows.cells.columns))
    return rows


def examples_from_rows(
    rows: Rows,
    source: GroupedJsonSource | FileSource,
    options: ColumnOptions,
    reader: TargetReader,
    engine: Engine | None,
    settings: Settings,
    optional: Collection[str] = (),
) -> Examples:
    """An ignored column that is listed in `optional` need not be in the table."""
    groups = source.groups if isinstance(source, GroupedJsonSource) else None
    named = {name: getattr(options, name) for name in OPTIONS.values()}
    feature_options = FeatureOptions(
        ngrams=options.ngrams, analyzer=options.analyzer, date_parts=options.date_parts
    )
    if isinstance(rows, LabelledMatrix):
        refuse_given(options, ["weight_column"], "the weights of X are in sample_weight")
        refuse_given(options, LISTS, "X is numbers, all of which are used. Columns are chosen from records")
        feature_options.refuse_unused((), "X holds only numbers. Texts and dates go in records")
        check_cells(len(rows.X), rows.X.size, settings.max_prepared_cells)
        target = reader.from_list(rows.labels, len(rows.X), "y")
        reader.check_weights(target, rows.sample_weights, "sample_weight")
        examples = examples_from_matrix(
            rows.X, rows.feature_names, target.classes, target.y, rows.sample_weights
        )
        return replace(examples, warnings=target.warnings, fold_keys=_matrix_keys(rows, groups, options))
    refuse_given(source, ["groups"], "a table's groups are in the column that group_column names")
    lists: dict[str, Any] = {name: tuple(getattr(options, name) or ()) for name in LISTS}
    if isinstance(rows, Table):
        found = find_columns(optional, rows.cells.columns)
        lists["ignore"] = tuple(name for name in lists["ignore"] if found.get(name, name) is not None)
    choices = ColumnChoices(
        target=source.target,
        weight_column=options.weight_column,
        time_gap=options.time_gap,
        **named,
        **lists,
        **vars(feature_options),
    )
    examples = examples_from_table(rows, choices, reader)
    _check_vectors(examples, settings)
    stored = source.datasets if isinstance(source, JsonSource) else []
    is_shared = stored and rows.n_rows >= MIN_SHARED_ROWS and rows.n_cells >= MIN_SHARED_CELLS
    if engine and (is_shared or is_large(rows.n_cells)):  # without a database, an origin only holds memory
        return replace(examples, origin=origin_of(rows, choices, reader, stored))
    return examples


def _check_vectors(examples: Examples, settings: Settings) -> None:
    """Each number of a vector counts as a column. The readers have checked tables that have none."""
    specs = [column.spec for column in examples.rows] if isinstance(examples.rows, list) else []
    if (width := sum(spec.width for spec in specs)) > len(specs):
        check_columns(width, settings)
        check_cells(len(examples.y), len(examples.y) * width, settings.max_prepared_cells)


def _check_one_scheme(values: dict[str, object], options: ColumnOptions) -> None:
    given = [name for name, value in values.items() if value is not None]
    if len(given) > 1:
        detail = f"Both {given[0]} and {given[1]} say how to make the folds. Send only one."
        raise ProblemError("option_does_not_apply", detail, field=given[1])
    if options.time_column is None:
        refuse_given(options, ["time_gap"], "it is read only with time_column")


def _matrix_keys(rows: LabelledMatrix, groups: list[Label] | None, options: ColumnOptions) -> FoldKeys | None:
    refuse_given(options, ["group_column"], "the groups of X are in groups")
    refuse_given(options, ["fold_column"], "every column of X is a feature. Send records, or use groups")
    counted = rows.sample_weights > 0
    if groups:
        check_length("groups", len(groups), len(rows.X))
        return keys_from_groups(groups, counted)
    if (name := options.time_column) is None:
        return None
    if name not in rows.feature_names:
        advice = suggest(name, rows.feature_names)
        detail = f"time_column names {quote(name)}, which is not among the feature_names of X. {advice}"
        raise ProblemError("unknown_column", detail, field="time_column")
    return FoldKeys.of("time", rows.X[:, rows.feature_names.index(name)], counted, name, options.time_gap)


def _read_matrix(source: JsonSource, settings: Settings, needs_y: bool) -> LabelledMatrix:
    assert source.X
    if source.y is None and needs_y:
        raise ProblemError(
            "missing_field", "The field 'y' is required: a label for each row of X.", field="y"
        )
    if len(source.X[0]) > settings.max_libsvm_index:  # each feature's name takes memory too
        detail = (
            f"X has more than {settings.max_libsvm_index} features. Give a list for each row, not for each "
            "column; send fewer; or raise SVMD_MAX_LIBSVM_INDEX."
        )
        raise ProblemError("too_many_columns", detail, field="X")
    X = read_matrix(source.X)
    source.X.clear()  # as Python floats the rows take four times the memory
    features = name_features(source.feature_names, X.shape[1])
    if needs_y or source.y:
        check_length("y", len(source.y or ()), len(X))
    sample_weights = (
        np.ones(len(X)) if source.sample_weight is None else np.fromiter(source.sample_weight, float)
    )
    check_length("sample_weight", len(sample_weights), len(X))
    return LabelledMatrix(X, source.y or [], features, sample_weights)
