import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, issparse, random_array
from sklearn.preprocessing import StandardScaler

from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.errors import ProblemError
from tests.app.data.features.building import fit, matrix, messages, prepared


def libsvm(*rows):
    """Each row is {feature number: value}."""
    entries = [(value, row, number) for row, pairs in enumerate(rows) for number, value in pairs.items()]
    values, *places = zip(*entries, strict=True)
    X = csr_array((np.array(values, float), places), shape=(len(rows), max(places[1]) + 1))
    return SparseTable(X, [row % 2 for row in range(len(rows))])


def from_libsvm(*rows, scale="auto"):
    return fit(examples_from_table(libsvm(*rows), ColumnChoices(None), Classes(10)), scale)


def test_a_matrix_is_left_alone_unless_asked():
    X, weights = np.random.default_rng(0).normal(5, 3, (30, 3)), np.arange(30) % 3
    assert (prepared(matrix(X)) == X).all()
    expected = StandardScaler().fit(X, sample_weight=weights).transform(X)
    assert_allclose(prepared(matrix(X, weights=weights), "standard"), expected)


def test_a_matrix_model_takes_records_and_tables_by_name():
    preparation = fit(matrix(np.array([[0.0, 10], [2, 30]]), ["age", "pay"]))
    X, warnings = preparation.from_records([{"pay": 12, "age": 1}, {"pay": None, "age": 2}])
    assert X.tolist() == [[1, 12], [2, 20]]
    assert "1 in 'pay' with 20" in messages(warnings)["values_imputed"]
    cells = pl.DataFrame({"Pay": ["12"], "note": ["x"], "age": ["1"]})
    assert preparation.from_table(Table(cells, typed=False))[0].tolist() == [[1, 12]]
    with pytest.raises(ProblemError, match="pay"):
        preparation.from_records([{"age": 1}])


def test_a_matrix_model_takes_a_libsvm_file_that_fits():
    preparation = fit(matrix(np.eye(3)))
    assert preparation.from_table(libsvm({2: 1}))[0].tolist() == [[0, 1, 0]]
    assert preparation.from_table(libsvm({0: 1, 2: 1}))[0].tolist() == [[1, 0, 1]]
    with pytest.raises(ProblemError, match="from 1 to 4, but the model takes 3"):
        preparation.from_table(libsvm({4: 1}))


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize("seed", range(3))
def test_sparse_rows_stay_sparse_and_differ_from_dense_ones_only_by_a_shift(seed, scale):
    random = np.random.default_rng(seed)
    X = random_array((40, 12), density=0.2, rng=random, data_sampler=lambda size: random.normal(size=size))
    X = np.column_stack([X.toarray(), 1e9 + random.normal(size=40), np.zeros(40), np.full(40, 7)])
    weights = random.integers(0, 3, 40)
    examples = matrix(csr_array(X), weights=weights)
    found = fit(examples, scale).transform(examples)
    assert found.nnz == np.count_nonzero(X)
    expected = prepared(matrix(X, weights=weights), scale)
    assert_allclose(found.toarray() - found.toarray()[0], expected - expected[0], atol=1e-5)


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_columns_line_up_when_new_rows_lack_the_first_or_the_last(first):
    preparation = from_libsvm({first: 1, first + 2: 3}, {first + 1: 2})
    assert preparation.features == [str(first + at) for at in range(3)]
    X, warnings = preparation.from_table(libsvm({first + 1: 2}))
    assert issparse(X)
    assert (X.toarray().tolist(), warnings) == ([[0, 2, 0]], [])
    assert preparation.from_matrix(np.array([[0.0, 2, 0]]))[0].toarray().tolist() == [[0, 2, 0]]


def test_features_that_training_lacked_are_ignored_with_a_warning():
    X, warnings = from_libsvm({1: 1}, {2: 2}).from_table(libsvm({0: 5, 1: 1}, {2: 900, 7: 5}))
    assert X.toarray().tolist() == [[1, 0], [0, 900]]
    assert "ignored: 0, 7." in messages(warnings)["unseen_features"]
    assert "row 1, where '2' is 900" in messages(warnings)["outside_training_range"]


def test_a_huge_range_of_numbers_costs_only_those_that_occur():
    preparation = from_libsvm({3: 1}, {4_000_000: 2})
    assert preparation.features == ["3", "4000000"]
    assert preparation.from_table(libsvm({4_000_000: 2}))[0].toarray().tolist() == [[0, 2]]


def test_column_options_do_not_apply_to_a_libsvm_file():
    with pytest.raises(ProblemError, match="ignore does not apply"):
        examples_from_table(libsvm({1: 1}, {2: 1}), ColumnChoices(None, ignore=("1",)), Classes(10))


def test_a_matrix_past_the_limit_is_refused():
    with pytest.raises(ProblemError, match="hold 9 values, and the limit is 8"):
        fit(matrix(np.eye(3)), max_cells=8)


def test_the_target_of_a_libsvm_file_may_be_named_as_its_dataset_shows_it():
    assert examples_from_table(libsvm({1: 1}, {2: 1}), ColumnChoices("label"), Classes(10)).classes == [0, 1]


def test_continuous_labels_of_a_libsvm_file_are_refused_as_classes():
    table = SparseTable(csr_array(np.eye(5)), ["0.5", "1.25", "3", "-2.1", "7.7"])
    with pytest.raises(ProblemError, match="continuous"):
        examples_from_table(table, ColumnChoices(None), Classes(10))


def test_a_headerless_file_for_a_matrix_model_is_matched_by_position():
    preparation, cells = fit(matrix(np.eye(2))), pl.DataFrame({"column_1": ["1"], "column_2": ["0"]})
    assert preparation.from_table(Table(cells, typed=False, has_header=False))[0].tolist() == [[1, 0]]
    with pytest.raises(ProblemError, match="The file has 1 and the training data had 2"):
        preparation.from_table(Table(cells.drop("column_2"), typed=False, has_header=False))
