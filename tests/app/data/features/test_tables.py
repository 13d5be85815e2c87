import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes
from svmd.app.data.features.terms import split_words
from svmd.app.data.tables.records import table_from_records
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings
from svmd.solver.matrices import dense
from tests.app.data.features.building import fit, messages, mixed, prepared, table

SEEDS = range(5)


@pytest.mark.parametrize(("scale", "scaler"), [("auto", StandardScaler), ("minmax", MinMaxScaler)])
@pytest.mark.parametrize("seed", SEEDS)
def test_numbers_are_imputed_and_scaled_as_scikit_learn_does(seed, scale, scaler):
    columns = {name: mixed(seed)[name] for name in ("size", "day")}
    X = np.array([cells for _, cells in columns.values()], float).T
    expected = make_pipeline(SimpleImputer(strategy="median"), scaler()).fit_transform(X)
    assert_allclose(prepared(table(**columns), scale), expected, atol=1e-12)


def test_text_is_the_tf_idf_of_scikit_learn():
    texts = ["Free FREE free prize!", "See you at 5", None, "a prize for you", "See you at 5", "?!"]
    examples = table(note=("text", texts))
    oracle = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+")
    expected = oracle.fit_transform([text or "" for text in texts]).toarray()
    preparation = fit(examples)
    X = preparation.transform(examples)
    assert issparse(X)
    assert X.has_canonical_format
    assert preparation.features == [f"note:{word}" for word in oracle.get_feature_names_out()]
    assert_allclose(X.toarray(), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [("Cafe\u0301 CAFÉ", ["café", "café"]), ("好的ok", ["好", "的", "ok"]), ("हिंदी भाषा।", ["हिंदी", "भाषा"])],
)
def test_words_are_found_in_any_script(text, words):
    assert split_words(text) == words


def test_rare_categories_share_an_indicator_and_common_gaps_have_their_own():
    examples = table(town=("categorical", ["Oslo"] * 300 + ["Lima"] * 200 + [None] * 20 + ["Bern", "Cork"]))
    preparation = fit(examples)
    assert preparation.features == ["town=Lima", "town=Oslo", "town=(rare)", "town=(missing)"]
    assert preparation.transform(examples).sum(axis=0).tolist() == [200, 300, 2, 20]
    assert "2 in 'town'" in messages(preparation.training_warnings(examples))["categories_pooled"]


def test_nothing_is_rare_in_a_small_table_or_for_light_weights():
    assert fit(table(c=("categorical", list("aabc")))).features == ["c=a", "c=b", "c=c"]
    light = table([1e-4] * 1000, c=("categorical", ["a"] * 994 + ["b"] * 6))
    assert fit(light).features == ["c=a", "c=b"]


def test_very_many_indicators_are_sparse_and_capped():
    cells = [f"v{at}" for at in range(1200) for _ in range(5 if at < 300 else 6)]
    examples = table(code=("categorical", cells))
    X = fit(examples).transform(examples)
    assert issparse(X)
    assert (X.shape[1], X.nnz) == (901, len(cells))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_weight_is_the_row_repeated(seed):
    weights = np.random.default_rng(seed).integers(0, 4, 120)
    examples = table(**mixed(seed))
    weighted, repeated = (
        fit(table(weights, **mixed(seed))),
        fit(examples.take(np.arange(120).repeat(weights))),
    )
    assert weighted.features == repeated.features
    assert_allclose(dense(weighted.transform(examples)), dense(repeated.transform(examples)), atol=1e-10)


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order_and_spelling_change_nothing(seed):
    columns, order = mixed(seed), np.random.default_rng(seed).permutation(120)
    shuffled = {name: (kind, [cells[row] for row in order]) for name, (kind, cells) in columns.items()}
    shuffled["town"] = ("categorical", [{"Lima": "lima"}.get(town, town) for town in shuffled["town"][1]])
    assert_allclose(prepared(table(**shuffled)), prepared(table(**columns))[order], atol=1e-10)


def test_held_out_rows_teach_it_nothing():
    examples = table(
        size=("numeric", [1, 3, 1000, None]),
        town=("categorical", ["Oslo", "Lima", "Pune", "Oslo"]),
        note=("text", ["late", "fine", "secret", "late"]),
    )
    preparation = fit(examples.take(np.array([0, 1])))
    assert preparation.features == ["size", "town=Lima", "town=Oslo", "note:fine", "note:late"]
    held_out = preparation.transform(examples.take(np.array([2, 3])))
    assert_array_equal(held_out.toarray(), [[998, 0, 0, 0, 0], [0, 0, 1, 0, 1]])


def test_a_fold_may_hold_only_gaps_of_a_column():
    examples = table(
        a=("numeric", [None, None, 4]), b=("categorical", [None, None, "x"]), c=("text", [None] * 3)
    )
    assert np.isfinite(dense(fit(examples.take(np.array([0, 1]))).transform(examples))).all()


def test_new_rows_are_warned_of_gaps_unseen_categories_and_wild_values():
    preparation = fit(
        table(
            size=("numeric", [1, 2, 9]),
            town=("categorical", ["Oslo", "Oslo", "Lima"]),
            day=("date", [0, 1, 2]),
        ),
        "none",
    )
    X, warnings = preparation.from_records([{"day": "1970-01-02", "town": " OSLO", "size": 2, "other": 1}])
    assert (X.tolist(), warnings) == ([[2, 1, 0, 1]], [])
    X, warnings = preparation.from_records(
        [{"size": None, "town": None, "day": "1970-01-02"}, {"size": 1, "town": "Pune", "day": "1969-01-01"}]
    )
    assert X.tolist() == [[2, 1, 0, 1], [1, -365, 0, 0]]
    said = messages(warnings)
    assert "1 in 'size' with 2; 1 in 'town' with 'Oslo'" in said["values_imputed"]
    assert "'town' has 'Pune' (1 of 2 rows, first row 1)" in said["unseen_category"]
    assert "'day' is 1969-01-01; training saw 1970-01-01 to 1970-01-03" in said["outside_training_range"]
    assert preparation.from_records([{"size": 1, "town": "Oslo", "day": "2031-01-01"}])[1] == []


def test_a_prepared_row_goes_back_to_the_units_of_the_user():
    preparation = fit(table(**mixed(0)))
    record = {"town": "Lima", "size": 41.5, "note": "refund", "day": "2020-05-17"}
    (x,) = dense(preparation.from_records([record])[0])
    assert preparation.to_record(x) == record | {"size": pytest.approx(41.5)}
    assert len(preparation.features) == len(x)
    for feature, source in zip(preparation.features, preparation.sources, strict=True):
        assert feature.startswith(preparation.columns[source])


def test_it_takes_a_matrix_only_if_every_column_is_numeric():
    preparation = fit(table(a=("numeric", [0, 2]), b=("numeric", [10, 30])))
    assert preparation.from_matrix(np.array([[2.0, 10]]))[0].tolist() == [[1, -1]]
    assert preparation.to_record(np.array([1.0, -1])) == {"a": 2, "b": 10}
    with pytest.raises(ProblemError, match="the model takes 2 features"):
        preparation.from_matrix(np.ones((1, 3)))
    with pytest.raises(ProblemError, match=r"'town' is of kind categorical.*Send `records`"):
        fit(table(**mixed(0))).from_matrix(np.ones((1, 4)))


@pytest.mark.parametrize(
    ("column", "cells"), [(("categorical", list("abcdefghij")), 100), (("text", ["one two three"] * 10), 30)]
)
def test_prepared_cells_are_bounded(column, cells):
    examples = table(c=column)
    assert fit(examples, max_cells=cells).transform(examples).size == cells
    with pytest.raises(ProblemError, match=f"hold {cells} values.*SVMD_MAX_PREPARED_CELLS"):
        fit(examples, max_cells=cells - 1).transform(examples)


def test_text_without_a_word_is_refused():
    with pytest.raises(ProblemError, match="holds no word"):
        fit(table(note=("text", ["?", "!"])))


def test_an_overflow_names_the_column_and_the_row():
    with pytest.raises(ProblemError, match="'size' at row 1 overflows"):
        fit(table(size=("numeric", [0, 1e-9]))).from_records([{"size": 0}, {"size": 1e308}])


def test_the_hash_follows_the_cells_and_the_weights():
    hashes = [
        table(w, **mixed(seed)).data_hash() for seed, w in ((0, None), (0, None), (1, None), (0, [2] * 120))
    ]
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3


def test_fitting_loads_neither_polars_nor_scikit_learn():
    loaded = "sorted({'polars', 'sklearn'} & set(sys.modules))"
    code = f"import sys, svmd.app.data.features.preparation; print({loaded})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("sent", "restored"),
    [("10:15", "10:15:00"), ("9:05", "09:05:00"), ("36:15", "1 day, 12:15:00"), ("2 days, 1:00:00",) * 2],
)
def test_a_time_of_day_or_a_duration_goes_back_as_one(sent, restored):
    records = [{"at": f"{hour:02}:30", "busy": hour > 11} for hour in (8, 9, 9, 14, 17, 17)]
    preparation = fit(
        examples_from_table(table_from_records(records, Settings()), ColumnChoices("busy"), Classes(10))
    )
    assert preparation.to_record(preparation.from_records([{"at": sent}])[0][0]) == {"at": restored}


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_are_prepared_alike_in_training_in_a_table_and_one_by_one(seed):
    columns = {name: mixed(seed)[name][1] for name in ("town", "size", "note")}
    records = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    sent = table_from_records([record | {"y": row % 2} for row, record in enumerate(records)], Settings())
    examples = examples_from_table(sent, ColumnChoices("y", text=["note"]), Classes(10))
    preparation = fit(examples)
    expected = dense(preparation.transform(examples))
    assert_array_equal(dense(preparation.from_table(sent)[0]), expected)
    assert_array_equal([dense(preparation.from_records([record])[0])[0] for record in records], expected)
