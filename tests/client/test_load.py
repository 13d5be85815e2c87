"""A loaded model gives what the server gives: the same answers, warnings and errors."""

import copy
import io
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

import svmd
from tests.releases.replaying import replies_of
from tests.releases.write import RELEASES

FORMS = {
    "rule": {"target": "churn", "folds": 3, "min_recall": 0.9},
    "ovr": {"target": "plan", "multiclass": "ovr", "probability": True},
    "adaboost": {"target": "churn", "algorithm": "adaboost", "rounds": 5},
    "regression": {"target": "spend", "task": "regression", "coverage": 0.8, "landmarks": 20},
    "anomaly": {"task": "anomaly"},
}


def outcome(call, *arguments, **options):
    """What the call gives or raises, and its warnings, in a form that can be compared."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = call(*arguments, **options)
        except svmd.SvmdError as error:
            result = vars(error)
    assert {each.filename for each in caught} <= {__file__}
    if hasattr(result, "model_dump"):
        content = result.model_dump(exclude={"model_id"})
    elif isinstance(result, pd.DataFrame | pl.DataFrame):
        content = result.to_csv() if isinstance(result, pd.DataFrame) else result.rows()
    else:
        content = result.tolist() if isinstance(result, np.ndarray) else result
    return type(result), content, [str(each.message) for each in caught]


def assert_same(served, method, *arguments, **options):
    loaded = svmd.load(served.export())
    found, wanted = (outcome(getattr(model, method), *arguments, **options) for model in (loaded, served))
    assert found == wanted
    return found


@pytest.mark.parametrize("options", FORMS.values(), ids=FORMS)
def test_every_form_of_model_answers_as_on_the_server(client, customers, options):
    served, frame = client.train(customers, **options), customers.iloc[::-3]
    assert assert_same(served, "predict", frame)[0] is pd.DataFrame
    assert assert_same(served, "evaluate", frame)[1]["n_rows"] > 20
    assert assert_same(served, "drift", frame)[1]["columns"]
    assert assert_same(served, "diagnostics")[1]["machines"]
    assert len(assert_same(served, "explain", frame[:1])[1]["explanations"]) == 1


def test_every_kind_of_table_comes_back_as_from_the_server(churn, customers, tmp_path):
    customers.to_parquet(path := tmp_path / "rows.parquet")
    records = customers[:5].to_dict("records")
    kinds = [
        (pl.from_pandas(customers), pl.DataFrame),
        (records, list),
        (records[0], dict),
        (path, pl.DataFrame),
    ]
    for data, kind in kinds:
        assert assert_same(churn, "predict", data)[0] is kind
    assert assert_same(churn, "predict", customers, keep=["plan"])[2], "the gaps are warned of"
    assert_same(churn, "evaluate", path)
    assert path.exists()
    loaded, files = svmd.load(churn.export()), [io.BytesIO(), io.BytesIO()]
    loaded.predict(path, to=files[0])
    churn.predict(path, to=files[1])
    assert files[0].getvalue() == files[1].getvalue()


def test_arrays_come_back_as_from_the_server(client):
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = X[:, 0] > 0
    served = client.train(X, y, kernel="poly")
    for data in (X, X.tolist(), csr_array(X)):
        assert assert_same(served, "predict", data)[1] == served.predict(X).tolist()
        assert_same(served, "predict", data, details=True)
        assert_same(served, "evaluate", data, y)
    for data, code in [
        (X[:, :2], "wrong_feature_count"),
        (X * 1e200, "overflow"),
        (X * np.nan, "invalid_value"),
    ]:
        assert assert_same(served, "predict", data)[1]["code"] == code


def test_errors_are_the_servers(churn, customers):
    assert assert_same(churn, "predict", customers.drop(columns="plan"))[1]["code"] == "missing_column"
    assert assert_same(churn, "predict", customers, delimeter=";")[1]["code"] == "unknown_field"
    assert assert_same(churn, "predict", customers, same_dialect=True)[1]["code"] == "option_does_not_apply"
    assert assert_same(churn, "evaluate", customers, delta=2)[1]["field"] == "delta"
    assert assert_same(churn, "explain", customers[["spend"]][:1])[1]["code"] == "missing_column"
    with pytest.raises(svmd.SvmdError, match="only a server has datasets"):
        svmd.load(churn.export()).evaluate(dataset_id="0")


def test_a_file_that_is_no_model_is_refused(churn, tmp_path):
    with pytest.raises(FileNotFoundError):
        svmd.load(tmp_path / "absent.svmd")
    for content in (b"", b"a,b\n1,2\n", churn.export()[:-40], pickle.dumps([1])):
        with pytest.raises(svmd.SvmdError, match="invalid_model_file"):
            svmd.load(content)


def test_a_bad_setting_is_named(churn, monkeypatch):
    monkeypatch.setenv("SVMD_MAX_JSON_BYTES", "lots")
    with pytest.raises(svmd.SvmdError, match="SVMD_MAX_JSON_BYTES is not valid"):
        svmd.load(churn.export())


def test_a_loaded_model_is_shown_reported_and_copied(churn, customers, tmp_path):
    loaded = svmd.load(str(churn.export(tmp_path / "churn.svmd")))
    assert (loaded.scores, loaded.features) == (churn.scores, churn.features)
    assert "classification of 'churn'" in repr(loaded)
    assert "accuracy" in loaded._repr_html_()
    assert "<svg" in loaded.report().html
    for other in (pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded)):
        assert other.id == loaded.id
        assert other.predict(customers).equals(loaded.predict(customers))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_export_predicts_as_it_did(release):
    (kept,) = [kept for kept in replies_of(release) if (kept["body"] or {}).get("model_id") == "table"]
    found = svmd.load(release / "table.svmd").predict(kept["body"]["records"])
    assert [row["prediction"] for row in found] == kept["reply"]["predictions"]
    assert [row["distance"] for row in found] == pytest.approx(kept["reply"]["distances"])


def test_two_loaded_models_compare_as_on_the_server(client, customers):
    old, new = customers[:60], customers[60:]
    good, poor = (client.train(old, target="churn", features=[name]) for name in ("spend", "visits"))
    served = good.evaluate(new, against=poor, metric="f1").against
    assert (served.model_id, served.metric, served.verdict) == (poor.id, "f1", "better")
    for other in (poor.export(), svmd.load(poor.export())):
        loaded = svmd.load(good.export()).evaluate(new, against=other, metric="f1").against
        assert loaded.model_dump(exclude={"model_id"}) == served.model_dump(exclude={"model_id"})
