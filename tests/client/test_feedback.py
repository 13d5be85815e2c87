"""The client sends ids with rows of each kind, and labels and erases them."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import svmd
from tests.support.live import LINE
from tests.support.logged import labels_by_id, logged


@pytest.mark.parametrize("kind", ["pandas", "polars", "records", "column"])
def test_logged_rows_of_a_frame_predict_as_the_frame_did(client, server, churn, customers, kind):
    frame, ids = customers.head(20).drop(columns="churn"), [f"{kind}{n}" for n in range(20)]
    rows = {"polars": pl.from_pandas(frame), "records": frame.to_dict("records")}.get(kind, frame)
    if kind == "column":
        client.predict(churn, frame.assign(key=ids), ids="key")
    else:
        client.predict(churn, rows, ids=np.array(ids))
    log = logged(server, churn.id)
    log = log.take(map(log.ids.index, ids))
    assert {frozenset(row) for row in log.rows} == {frozenset(frame)}
    expected = client.predict(churn, frame)["decision_value"].tolist()
    assert [answer.decision_value for answer in log.answers] == pytest.approx(expected)
    assert server.predict_records(churn.id, log.rows)["decision_values"] == pytest.approx(expected)
    assert client.feedback(churn, ids, customers["churn"].head(20)).matched == 20


def test_an_array_is_logged_labelled_and_erased_by_numbers(client, server):
    model, X = server.train()["id"], np.array(LINE["X"])
    client.predict(model, X, ids=range(4))
    with pytest.warns(svmd.SvmdWarning, match="lacks 1 of the ids"):
        assert client.feedback(model, np.array([0.0, 3.0, 9.0]), np.array([0, 1, 1])).matched == 2
    assert client.erase([1, 3], model).erased == 2
    assert labels_by_id(server, model) == {"0": 0, "2": None}
    for rows, options in ((csr_array(X), {}), (X, {"details": True}), (b"1,2\n", {})):
        with pytest.raises(TypeError, match="ids"):
            client.predict(model, rows, ids=range(4), **options)
    with pytest.raises(svmd.SvmdError, match="only a server"):
        svmd.load(server.http.get(f"/models/{model}/export").content).predict(X, ids=range(4))
