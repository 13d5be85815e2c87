"""Turns a LIBSVM file's table into training examples."""

from dataclasses import fields

import numpy as np

from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.feature_options import FeatureOptions
from svmd.app.data.features.fold_keys import OPTIONS
from svmd.app.data.features.libsvm import choose_features, select_features
from svmd.app.data.features.targets import TargetReader
from svmd.app.data.tables.table import LABEL_COLUMN, SparseTable
from svmd.app.errors import ProblemError


def sparse_examples(table: SparseTable, choices: ColumnChoices, reader: TargetReader) -> Examples:
    choices.refuse_unused((), "a LIBSVM file holds only numbers")
    for option in fields(choices)[len(fields(FeatureOptions)) :]:
        value = getattr(choices, option.name)
        is_given = value or (value == "" and option.name in OPTIONS.values())
        if is_given and (option.name, value) != ("target", LABEL_COLUMN):
            detail = (
                f"{option.name} does not apply: a LIBSVM file has no named columns, "
                "and each row's label comes first. Leave it out."
            )
            raise ProblemError("option_does_not_apply", detail, field=option.name)
    if table.labels is None and reader.needed:
        detail = "This LIBSVM file has no labels. To train on it, start each row with its label."
        raise ProblemError("invalid_label", detail, field="file")
    classes, y, rows, warnings = reader.from_list(table.labels or [], table.X.shape[0], "file")
    numbers = choose_features(table.X)
    if not len(numbers):
        detail = "This LIBSVM file has labels but no features. Follow each label with index:value pairs."
        raise ProblemError("invalid_data", detail, field="file")
    X, features = select_features(table.X, numbers), list(map(str, numbers.tolist()))
    return Examples(X, features, classes, y, np.ones(len(y)), rows, warnings=table.warnings + warnings)
