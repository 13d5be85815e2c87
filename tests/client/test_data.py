"""Each kind of data goes in, and the same kind comes out."""

import datetime as dt
import io
import json
import uuid
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import svmd

ANSWERS = ["prediction", "decision_value", "distance", "inside_margin", "probability_no", "probability_yes"]


def kinds(model):
    return {column.name: column.kind for column in model.columns if column.name != model.target}


@pytest.fixture(scope="module")
def expected(server, churn, customers):
    """What plain HTTP answers."""
    records = json.loads(customers.to_json(orient="records", date_format="iso"))
    return server.predict_records(churn.id, records)


@pytest.fixture(scope="module")
def blobs():
    X = np.random.default_rng(1).normal(size=(60, 4))
    X[np.abs(X) < 0.5] = X[:, -1:] = X[-1] = 0
    return X, np.where(X[:, 0] > 0, 7, -2)


def test_the_kinds_of_columns_survive(client, churn, customers):
    wanted = {"spend": "numeric", "visits": "numeric", "plan": "categorical", "joined": "date"}
    assert kinds(churn) == wanted | {"taste": "vector"}
    for same in (pl.from_pandas(customers), customers.to_dict("records")):
        assert client.train(same, "churn").features == churn.features


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(1000, 760, -2),
        pd.Index(["a", "b", None] * 40, name="prediction"),
        pd.MultiIndex.from_product([["x", "x"], range(60)], names=["spend", None]),
        pd.date_range("2024-03-01", periods=120, tz="Europe/Paris"),
    ],
)
def test_a_pandas_index_is_kept(client, churn, customers, expected, index):
    frame = customers.set_axis(index)
    answers = client.predict(churn, frame)
    pd.testing.assert_index_equal(answers.index, index, exact=True)
    assert list(answers) == ANSWERS
    assert answers["prediction"].tolist() == expected["predictions"]
    np.testing.assert_allclose(answers["decision_value"], expected["decision_values"])
    pd.testing.assert_frame_equal(client.predict(churn, frame, keep=True)[list(frame)], frame)


def test_an_index_is_never_trained_on(client, customers):
    frame = customers.set_index(customers["churn"].rename("leak"))[["spend", "churn"]]
    for data in (frame, pa.Table.from_pandas(frame)):
        assert [column.name for column in client.train(data, "churn").columns] == ["spend", "churn"]
    with pytest.raises(ValueError, match=r"reset_index\('leak'\)"):
        client.train(frame, "churn", group_column="leak")


def test_other_frames_and_dicts_come_back_as_they_were_sent(churn, customers, expected):
    frame, records, wanted = pl.from_pandas(customers), customers.to_dict("records"), expected["predictions"]
    answers = churn.predict(frame, keep="plan")
    assert answers.columns == ["plan", *ANSWERS]
    assert answers["plan"].equals(frame["plan"], check_dtypes=True)
    assert answers["prediction"].to_list() == wanted
    assert churn.predict(frame.lazy()).collect().equals(answers.drop("plan"))
    assert churn.predict(frame.to_arrow())["prediction"].to_pylist() == wanted
    rows = churn.predict(records, keep=["joined"])
    assert [row["decision_value"] for row in rows] == pytest.approx(expected["decision_values"])
    assert rows[0]["joined"] is records[0]["joined"]
    assert churn.predict(records[0])["prediction"] == wanted[0]


def test_one_row_of_one_vector_is_a_row(client, customers):
    model = client.train(customers[["taste"]], customers["churn"])
    assert model.target == "churn"
    assert len(model.predict([{"taste": np.array([1.0, 2, 3])}])) == 1


def test_a_column_named_like_an_answer_hides_none(client, customers):
    frame = customers[["spend"]].rename(columns={"spend": "Distance"}).fillna(0)
    model = client.train(frame, customers["churn"].to_numpy())
    with warnings.catch_warnings(action="error"):
        assert list(model.predict(frame)) == ANSWERS[:4]
    with pytest.warns(svmd.SvmdWarning, match="answer_renamed"):
        assert list(model.predict(frame, keep=True))[:4] == ["Distance", *ANSWERS[:2], "distance_2"]


@pytest.mark.parametrize(
    "labels", [[0, 1, 2], pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("y", "")]), [0.5, None, True]]
)
def test_column_labels_need_not_be_strings(client, blobs, labels):
    X, y = blobs
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y}).set_axis(
        pd.Index(labels, dtype=object), axis=1
    )
    first, second, last = frame.columns
    model = client.train(frame, target=last, ignore=[second], positive_class=-2, C=100)
    assert (len(model.features), model.decision.positive_class) == (1, -2)
    answers = model.predict(frame, keep=first)
    assert answers.columns[0] == first
    assert answers["prediction"].tolist() == y.tolist()


def test_every_pandas_type_is_read(client):
    n, random = 60, np.random.default_rng(2)
    x, few = random.normal(size=n).round(3), random.integers(3, size=n)
    times = pd.Timestamp("2024-03-30") + pd.to_timedelta(random.integers(9000, size=n), "h")
    columns = {
        "numeric": {
            "mixed": ["?", None, *x[2:]],
            "decimal": [Decimal(str(value)) for value in x],
            "half": x.astype("float16"),
            "sparse": pd.arrays.SparseArray(x),
            "arrow": pd.array(x, "float64[pyarrow]"),
            "duration": pd.to_timedelta(x, "h"),
        },
        "categorical": {
            "codes": pd.Categorical(few),
            "flags": pd.Categorical(few > 0),
            "bins": pd.cut(x, 3),
            "intervals": pd.arrays.IntervalArray.from_arrays(few, few + 1),
            "anything": [["one", 2, dt.date(2020, 1, 3)][at] for at in few],
            "assorted": pd.Categorical([["one", 2, True][at] for at in few]),
            "uuid": [uuid.UUID(int=int(at) + 10**30) for at in few],
        },
        "date": {
            "zoned": times.tz_localize("UTC").tz_convert("America/New_York"),
            "offset": times.tz_localize(dt.timezone(dt.timedelta(hours=5, minutes=30))),
            "days": times.date,
            "period": times.to_period("M"),
        },
        "vector": {"arrays": [None, *random.normal(size=(n - 1, 2)).astype("float32")]},
        "constant": {"nothing": [None] * n, "objects": [{}] * n},
    }
    frame = pd.DataFrame({name: cells for each in columns.values() for name, cells in each.items()})
    model = client.train(frame, x > 0, date_parts=True)
    assert kinds(model) == {name: kind for kind, each in columns.items() for name in each}
    answers = model.predict(frame)
    assert answers["prediction"].dtype == bool
    explained = [each.decision_value for each in model.explain(frame[:4]).explanations]
    assert explained == pytest.approx(answers["decision_value"][:4].tolist(), abs=1e-9)


def test_polars_types_that_arrow_lacks_are_read(client, blobs):
    X, y = blobs
    wide, objects = pl.Series(np.arange(60) % 7).cast(pl.Int128), pl.Series([1, "a"] * 30, dtype=pl.Object)
    frame = pl.DataFrame({"": X[:, 0], "^wide$": wide, "objects": objects})
    model = client.train(frame, pl.Series("label", y))
    assert list(kinds(model).values()) == ["numeric", "numeric", "categorical"]
    assert model.predict(frame, keep=True).columns[:4] == [*frame.columns, "prediction"]


def test_an_array_gives_an_array_and_scikit_learns_model(client, blobs):
    X, y = blobs
    weights = np.linspace(1, 2, len(y))
    options = {"C": np.float32(2), "class_weight": {np.int64(7): 3}, "tol": 1e-8}
    model = client.train(X, y, sample_weight=weights, **options)
    local = svmd.SVC(**options).fit(X, y, sample_weight=weights)
    np.testing.assert_array_equal(model.predict(X), local.predict(X), strict=True)
    assert model.predict(X[:2].tolist()) == local.predict(X[:2]).tolist()
    with warnings.catch_warnings(action="error"):
        details = model.predict(X, details=True)
    np.testing.assert_allclose(details["decision_value"], local.decision_function(X), atol=1e-6)
    named = model.predict(X[:, ::-1], details=True, feature_names=model.features[::-1])
    np.testing.assert_array_equal(named, details)
    assert model.evaluate(X, y).accuracy == pytest.approx(local.score(X, y))


@pytest.mark.parametrize("labels", [[-2, 7], ["ham", "spam"], [False, True]])
def test_a_sparse_matrix_keeps_its_width_and_its_empty_rows(client, blobs, labels):
    X, y = blobs[0], np.array(labels)[(blobs[1] > 0).astype(int)]
    model = client.train(sparse.coo_matrix(X), y, kernel="linear", scale="none", tol=1e-8)
    local = svmd.SVC(kernel="linear", tol=1e-8).fit(X, y)
    assert len(model.features) == X.shape[1]
    assert model.predict(sparse.csc_array(X)).tolist() == local.predict(X).tolist()
    details = model.predict(sparse.csr_array(X), details=True)
    np.testing.assert_allclose(details["decision_value"], local.decision_function(X), atol=1e-5)
    assert model.explain(sparse.csr_array(X[:1])).explanations[0].prediction == local.predict(X[:1])[0]


def test_weights_and_groups_go_beside_a_frame(client, customers):
    frame, spend = customers[["visits"]], customers["spend"].fillna(0)
    beside = {"groups": np.arange(120) // 4, "sample_weight": np.arange(120) >= 20}
    model = client.train(frame, spend.to_frame(), task="regression", coverage=0.8, **beside)
    assert (model.scores.scheme, model.scores.n_rows) == ("grouped", 100)
    assert list(model.predict(frame)) == ["prediction", "lower", "upper"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_a_file_is_scored_into_a_file(churn, customers, expected, tmp_path, suffix):
    customers.to_parquet(source := tmp_path / 'in "quotes".parquet')
    scored = churn.predict(str(source), to=tmp_path / f"out.{suffix}", keep=["spend"])
    read = {"csv": pl.read_csv, "parquet": pl.read_parquet, "jsonl": pl.read_ndjson}[suffix]
    assert read(scored)["prediction"].to_list() == expected["predictions"]
    with source.open("rb") as stream:
        churn.predict(stream, to=(sink := io.BytesIO()), keep="spend", output=suffix)
    assert sink.getvalue() == scored.read_bytes()
    assert churn.predict(source).columns == [*customers, *ANSWERS]


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv.gz"])
def test_csv_is_not_written_under_another_formats_suffix(churn, customers, tmp_path, name):
    with pytest.raises(ValueError, match="not written as"):
        churn.predict(customers, to=tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failure_leaves_the_earlier_file(churn, tmp_path):
    (scored := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(svmd.SvmdError, match="missing_column"):
        churn.predict(io.StringIO("a,b\n1,2\n"), to=scored)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(scored, "earlier")]


@pytest.mark.parametrize(
    ("data", "y", "error", "words"),
    [
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), [0], ValueError, "2 columns named '1'"),
        (pd.DataFrame({"a": [1]}), [0, 1], ValueError, "y has 2 values for 1 rows"),
        (pd.DataFrame({"a": [1]}), pd.Series([0], name="a"), ValueError, "Pass target='a'"),
        (pd.DataFrame({"a": []}), None, ValueError, "no rows"),
        (pd.Series([1]), None, TypeError, "Pass a frame"),
        ({"a": [1, 2], "y": [0, 1]}, "y", TypeError, "dict of lists"),
        ([{"a": 1}, [2]], "a", TypeError, "Row 1 is a list"),
        (np.array([["1"]]), [0], TypeError, "numbers alone"),
        ([[1], [2, 3]], [0, 1], TypeError, "rows of one length"),
        (np.ones(2), [0, 1], ValueError, "reshape"),
        (np.ones((2, 1)), np.ones((2, 2)), ValueError, "y has 2 columns"),
        (np.array([[1], [np.nan]]), [0, 1], svmd.SvmdError, "X at row 1, column 0"),
        (sparse.eye_array(2), ["a", "b c"], ValueError, "y at row 1 is 'b c'"),
        (sparse.eye_array(2), ["01", "a"], ValueError, "y at row 0 is '01'"),
        ("no-such-file.csv", "y", FileNotFoundError, "no-such-file.csv"),
        (3, None, TypeError, "not int"),
    ],
)
def test_bad_data_is_refused_with_its_cause(client, data, y, error, words):
    with pytest.raises(error, match=words):
        client.train(data, y)
