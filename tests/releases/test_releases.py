"""What an earlier release stored gives the same replies today. tests/releases/write.py adds a release."""

import pytest

from svmd.app.learning.algorithms.registry import ALGORITHMS
from tests.releases.replaying import assert_same, check_replies, replies_of, serve
from tests.releases.write import RELEASES
from tests.support.live import LINE


def test_some_release_holds_each_algorithm():
    lists = [
        kept["reply"] for release in RELEASES for kept in replies_of(release) if kept["path"] == "/models"
    ]
    assert {model["algorithm"] for models in lists for model in models["items"]} == set(ALGORITHMS)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_database_answers_as_it_did_and_takes_new_work(release, tmp_path):
    with serve(release, tmp_path) as server:
        check_replies(release, server.ready())

        for model in server.get("/models")["items"]:
            assert server.http.get(f"/models/{model['id']}/export").status_code == 200
        (dataset,) = server.get("/datasets")["items"]
        assert server.train({"dataset_id": dataset["id"], "target": "left"}, name="table")["version"] == 3
        assert server.train(LINE, name="imported")["version"] == 2
        assert "Traceback" not in server.log()


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_export_predicts_as_it_did(release, server):
    model_id = server.upload("/models/import", release / "table.svmd").raise_for_status().json()["id"]
    (kept,) = [kept for kept in replies_of(release) if (kept["body"] or {}).get("model_id") == "table"]
    reply = server.predict_records(model_id, kept["body"]["records"], include_pairs=True)
    assert_same(kept["reply"] | {"model_id": model_id}, reply, "/predict")
