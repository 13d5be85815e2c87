"""Lists of numbers as people save them, what is not a vector, and targets of lists."""

import csv
import io
import json

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from svmd.app.data.columns.lists import Fault, read_list
from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes, Numbers
from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.nested_text import number_list_json
from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.table import FileOptions
from svmd.app.datasets.description import describe_columns
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings
from tests.app.data.features.building import fit, messages, prepared

SETTINGS = Settings()
X = np.random.default_rng(0).integers(-800, 800, (30, 24)) / 64  # exact in float32 and in six decimals
LABELS = ["a", "b"] * 15


def table_of(cells, labels=LABELS, **others):
    columns = {"v": cells, **others, "y": labels}
    rows = zip(*columns.values(), strict=True)
    return table_from_records([dict(zip(columns, row, strict=True)) for row in rows], SETTINGS)


def examples_of(table, reader=None, **choices):
    return examples_from_table(table, ColumnChoices("y", **choices), reader or Classes(100))


def read(folder, data, settings=SETTINGS):
    (folder / "data").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_file(folder / "data", None, FileOptions(), settings)


def as_csv(cells, labels=LABELS, delimiter=",", names=("v", "y")):
    rows = [names, *zip(cells, labels, strict=True)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def as_parquet(**columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        *("[0.5, -2]", " [.5,-2.] ", "[ 5.e-01\n -2.e+00]", "{0.5,-2}", "(0.5, -2.0)", "c(0.5, -2)"),
        *("[0.5; -2]", "[[0.5, -2]]", "[[ 0.5 -2. ]]", "array([ 0.5, -2. ], dtype=float32)"),
        *("tensor([ 0.5000, -2.0000])", "Float32[0.5, -2.0]", "[np.float32(0.5), np.float32(-2.0)]"),
    ],
)
def test_ways_to_write_a_list(text):
    assert read_list(text) == [0.5, -2]


@pytest.mark.parametrize(
    "cell",
    [
        *("(3)", "(1,234)", "[0, 10)", "[a, b]", '["1", "2"]', "[true, false]", "[1,,2]", "[1_0]", "[...]"),
        *("[0,5; 1,5]", "[[1, 2], [3, 4]]", '{"a": 1}', "see [1, 2]", "[so on...]", 3.5, [True], [[1], [2]]),
    ],
)
def test_what_is_no_list_of_numbers(cell):
    assert read_list(cell) is Fault.UNREADABLE


@pytest.mark.parametrize("cell", ["[1, null]", "[1. nan]", "{1,NULL}", "c(1, NA)", "[1, None]", [1, None]])
def test_a_gap_in_a_list(cell):
    np.testing.assert_array_equal(read_list(cell), [1, np.nan])


def test_the_fast_json_is_what_0_1_0_wrote():
    random = np.random.default_rng(0)
    cell = (random.normal(size=3000) * 10.0 ** random.integers(-20, 20, 3000)).tolist()
    cell += [0, -0.0, 7, 10**30, 1e-4, 1e15, 1e16, 5e-324, float("nan"), -float("inf")]
    assert number_list_json(cell).decode() == json.dumps(cell)


LIST_TYPES = [pa.list_(pa.float64()), pa.large_list(pa.float32()), pa.list_(pa.float32(), 24)]
FILES = {
    "python": as_csv(X.tolist()),
    "numpy": as_csv(map(str, X)),
    "numpy last": as_csv(LABELS, map(str, X), names=("y", "v")),
    "numpy tabs": as_csv(map(str, X), delimiter="\t"),
    "unquoted": as_csv(X.tolist(), delimiter=";"),
    "unquoted tabs": as_csv(X.tolist(), delimiter="\t"),
    "numpy one line": as_csv(" ".join(str(x).split()) for x in X),
    "postgres": as_csv("{" + ",".join(map(str, x)) + "}" for x in X.tolist()),
    "jsonl": "\n".join(json.dumps({"v": x, "y": y}) for x, y in zip(X.tolist(), LABELS, strict=True)),
    **{str(kind): as_parquet(v=pa.array(X.tolist(), kind), y=LABELS) for kind in LIST_TYPES},
}


@pytest.mark.parametrize("name", FILES)
def test_every_file_gives_the_same_numbers(name, tmp_path):
    examples = examples_of(read(tmp_path, FILES[name]))
    assert examples.warnings == []
    np.testing.assert_array_equal(prepared(examples, "none"), X)


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_first_row_with_a_list_is_not_a_header(delimiter, tmp_path):
    cells = ["{" + ",".join(map(str, x)) + "}" for x in X.tolist()]
    table = read(tmp_path, as_csv(range(30), cells, delimiter).partition("\n")[2])
    assert (table.cells.shape, table.has_header) == ((30, 2), False)


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_a_block_has_one_spread_and_its_neighbours_their_own(scale):
    wide = X * np.geomspace(1, 1000, 24)
    table = table_of(wide.tolist(), size=(X[:, 0] * 7).tolist(), w=X[:, :2].tolist(), town=[*"pqr"] * 10)
    found = prepared(examples := examples_of(table), scale)
    assert fit(examples).features[23:28] == ["v[23]", "size", "w[0]", "w[1]", "town=p"]
    ratios = found[:, :24].std(axis=0) / wide.std(axis=0)
    np.testing.assert_allclose(ratios, ratios[0])
    if scale == "standard":
        np.testing.assert_allclose([found[:, :24].var(axis=0).sum(), found[:, 24].var()], [24**0.5, 1])
    else:
        assert (found.min(), found[:, :24].max(), found[:, 24].max()) == (0, 1, 1)


def test_gaps_take_the_mean_vector_with_one_warning():
    cells = [None, [], "N/A", "timeout", [1e999] * 24, [None, *X[5, 1:].tolist()], *X[6:].tolist()]
    examples = examples_of(table_of(cells))
    found = prepared(examples, "none")
    mean = [X[6:, 0].mean(), *X[5:, 1:].mean(axis=0)]
    np.testing.assert_allclose(found[:6], [*[mean] * 5, [mean[0], *X[5, 1:]]])
    assert "'timeout' at row 3 is not a list of 24" in messages(examples.warnings)["unreadable_values"]
    assert messages(fit(examples).training_warnings(examples))["values_imputed"].endswith(
        ": 6 in 'v' with the mean vector."
    )


@pytest.mark.parametrize(
    ("odd", "code", "words"),
    [
        (str(np.ones(2000)), "invalid_value", "at row 4 is truncated"),
        ("[0.25, 0.5, 0.12...", "invalid_value", "at row 4 is truncated"),
        ([0.5, 1], "ragged_rows", "the list at row 4 has 2 numbers"),
    ],
)
def test_faulty_lists_are_named_and_stop_only_what_uses_them(odd, code, words):
    good = X.tolist()
    table = table_of([*good[:4], odd, *good[5:]], size=X[:, 0].tolist())
    preparation = fit(examples_of(table_of(good)))
    for attempt in (examples_of, preparation.from_table):
        with pytest.raises(ProblemError, match=words) as caught:
            attempt(table)
        assert (caught.value.problem.code, caught.value.problem.row) == (code, 4)
    assert words in messages(describe_columns(table)[1])[code]
    assert examples_of(table, ignore=["v"]).features == ["size"]


def test_a_column_of_only_truncated_lists(tmp_path):
    cells = [str(np.arange(1536) / (row + 2)) for row in range(30)]
    with pytest.raises(ProblemError, match=r"row 0 is truncated.*tolist"):
        examples_of(read(tmp_path, as_csv(cells)))


@pytest.mark.parametrize(
    ("cells", "kind", "warned"),
    [
        (["[18,25]", "[26,35]", "[36,50]"] * 10, "categorical", False),
        (["[0,10]", "(10,20]", "(20,30]"] * 10, "categorical", False),
        (["[1]", "[2]", "[3]"] * 10, "categorical", False),
        (["(3)", "(1,234.5)", "7"] * 10, "numeric", False),
        ([[1, 2]] * 30, "constant", False),
        ([[3], [3, 17], [4, 5, 6]] * 10, "categorical", True),
        ([[0, 0, 1], [0, 1, 0], [1, 0, 0]] * 10, "vector", False),
        ([[0.5], [1.5], [2.5]] * 10, "vector", False),
    ],
)
def test_kinds(cells, kind, warned):
    columns, warnings = describe_columns(table_of(cells))
    assert (columns[0].kind, "nested_values" in messages(warnings)) == (kind, warned)


def test_a_model_that_read_lists_as_words_keeps_doing_so(tmp_path):
    texts = [json.dumps(x) for x in X.tolist()]
    preparation = fit(examples := examples_of(table_of(texts), text=["v"]))
    assert preparation.encoding.words
    for found, _ in (
        preparation.from_records([{"v": x} for x in X.tolist()]),
        preparation.from_table(read(tmp_path, FILES[str(LIST_TYPES[0])])),
    ):
        assert (found != preparation.transform(examples)).nnz == 0


def test_a_lone_object_of_lists_is_told_how_to_be_a_row(tmp_path):
    preparation, row = fit(examples_of(table_of(X.tolist()))), {"v": X[0].tolist()}
    with pytest.raises(ProblemError, match="add a key that is no list"):
        preparation.from_table(read(tmp_path, json.dumps(row)))
    assert preparation.from_table(read(tmp_path, json.dumps(row | {"id": 1})))[0].shape == (1, 24)


def test_numbers_in_lists_count_towards_the_limits(tmp_path):
    text = as_csv([str([row % 2] * 500).replace(" ", "") for row in range(30)])
    assert read(tmp_path, text, Settings(max_expanded_bytes=130_000)).n_rows == 30
    with pytest.raises(ProblemError, match="expands"):
        read(tmp_path, text, Settings(max_expanded_bytes=110_000))
    with pytest.raises(ProblemError, match="hold 720 values"):
        fit(examples_of(table_of(X.tolist())), max_cells=719)


@pytest.mark.parametrize(
    "labels",
    [
        *([["a", "b"], ["b", "a"]], ["a", ["a", "b"]], [[0, 1], [1, 2]], [["a"], ["b"]], [[1], [1, 2]]),
        *(["['a', 'b']", "[]"], ["['a' 'b']", "['a']"], ["{a,b}", "{a}"], ["[a, b]", "[b]"]),
        *(["[0 1 0]", "[1 0 0]"], ['c("a", "b")', "a"], ["('a', 'b')", "('a',)"]),
    ],
)
def test_a_target_of_lists_is_refused(labels, tmp_path):
    table = table_of(X[:, 0].tolist(), labels * 15)
    tables = [table, read(tmp_path, as_csv(X[:, 0], table.cells["y"]))]
    if len(set(map(type, labels))) == 1:
        tables.append(read(tmp_path, as_parquet(v=X[:, 0], y=labels * 15)))
    for each in tables if labels != [[0, 1], [1, 2]] else tables[::2]:  # in a CSV, those are bands
        with pytest.raises(ProblemError, match=r"at row \d.*multi-label.*yes/no column"):
            examples_of(each)
    with pytest.raises(ProblemError, match="predicts one number"):
        examples_of(table, Numbers())
    assert len(examples_of(table, categorical=["y"]).classes) == 2


@pytest.mark.parametrize(("reader", "advice"), [(Classes(10), "yes/no column"), (Numbers(), "one number")])
def test_a_y_of_lists_gets_the_advice_of_its_task(reader, advice):
    with pytest.raises(ProblemError, match=f"y at row 0 is a list.*{advice}"):
        reader.from_list([[0, 1], [1, 2]], 2, "y")


@pytest.mark.parametrize(
    "labels",
    [["[deleted]", "[kept]"], ["[0,10]", "(10,20]"], ["[0,9]", "[10,19]"], ["low (1, 2)", "high (3, 4)"]],
)
def test_brackets_in_ordinary_labels(labels):
    table = table_of(pl.Series(X[:, 0]), labels * 15)
    assert examples_of(table).classes == sorted(labels)
