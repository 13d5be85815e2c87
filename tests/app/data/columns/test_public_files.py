"""The decisions taken on public files. Every column that a case leaves out must be numeric."""

import pytest

from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes
from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.table import FileOptions
from svmd.app.settings import Settings

TITANIC = {"identifier": ["PassengerId", "Name", "Ticket"], "categorical": 3}
CASES = [
    ("adult.data", "column_15", 2, {"categorical": 8}),
    ("adult.test", "column_15", 2, {"categorical": 8}),
    ("bank.csv", "y", 2, {"categorical": 9}),
    ("winequality-red.csv", "quality", 6, {}),
    ("penguins.csv", "species", 3, {"categorical": 2}),
    ("Telco-Customer-Churn.csv", "Churn", 2, {"identifier": ["customerID"], "categorical": 15}),
    ("titanic_train.csv", "Survived", 2, TITANIC),
    ("titanic.parquet", "Survived", 2, TITANIC),
    ("breast_cancer_kaggle_data.csv", "diagnosis", 2, {"identifier": ["id"]}),
    ("wdbc.data", "column_2", 2, {"identifier": ["column_1"]}),
    ("Heart.csv", "AHD", 2, {"identifier": ["column_1"], "categorical": 2}),
    ("SAheart_cr.csv", "chd", 2, {"identifier": ["row.names"], "categorical": 1}),
    ("Dry_Bean_Dataset.csv", "Class", 6, {}),
    ("iris.data", "column_5", 3, {}),
    ("sms.tsv", "column_1", 2, {"text": ["column_2"]}),
    ("credit-g.arff", "class", 2, {"categorical": 13}),
    ("Raisin_Dataset.xlsx", "Class", 2, {}),
]


@pytest.mark.parametrize(("filename", "target", "n_classes", "kinds"), CASES, ids=[case[0] for case in CASES])
def test_kinds_and_no_false_alarm(shared_data, filename, target, n_classes, kinds):
    table = read_file(shared_data / "files" / filename, filename, FileOptions(), Settings(), [target])
    selection = examples_from_table(table, ColumnChoices(target), Classes(256))
    found = {}
    for decision in selection.decisions:
        if decision.role != "target" and decision.kind != "numeric":
            found.setdefault(decision.kind, []).append(decision.name)
    assert {kind: len(names) if kind == "categorical" else names for kind, names in found.items()} == kinds
    assert (len(selection.classes), len(selection.y)) == (n_classes, table.cells.height)
    assert not {"possible_leak", "labels_merged", "many_classes"} & {w.code for w in selection.warnings}
