"""A model's life on two replicas, as docs/guides/production.md tells it: it goes stale, and is replaced."""

import csv
import io

import pytest

from svmd.app.jobs.schemas import UNFINISHED
from tests.support.aliases import point
from tests.support.live import eventually, problem
from tests.support.logged import feedback
from tests.support.metrics import value
from tests.support.replies import codes, succeeded

RECIPE = {
    "task": "regression",
    "target": "cnt",
    "ignore": ["instant", "yr", "casual", "registered"],
    "categorical": ["hr"],
    "time_column": "dteday",
    "C": 10,
}
UNKNOWN_IN_ADVANCE = ("casual", "registered", "cnt")


def hires(source, server, request):
    if source == "made_up":
        return server.http.get("/examples/made-up-bikes").text
    return (request.getfixturevalue("shared_data") / "files" / "hour.csv").read_text()


def without(text, *periods):
    """The header, and the rows whose dates start with none of these."""
    lines = text.splitlines(keepends=True)
    return "".join(line for line in lines if not line.partition(",")[2].startswith(periods))


@pytest.mark.parametrize(
    ("source", "new_database"),
    [("made_up", "sqlite"), ("made_up", "postgres"), ("public", "sqlite")],
    indirect=["new_database"],
)
def test_a_stale_model_is_noticed_replaced_and_restored(source, launch, request):
    replicas = one, other = [node.ready() for node in (launch(), launch(workers=0))]
    text = hires(source, one, request)
    rows = list(csv.DictReader(io.StringIO(without(text, "2011"))))
    records = [{name: cell for name, cell in row.items() if name not in UNKNOWN_IN_ADVANCE} for row in rows]

    def wait_until_all_serve(model):
        for replica in replicas:
            answer = replica.predict_records
            eventually(lambda ask=answer: ask("bikes@production", records[:1])["model_id"] == model["id"])

    # Train on 2011.
    history = succeeded(one.upload("/datasets/file", without(text, "2012"), "2011.csv"))
    champion = other.train({"dataset_id": history["id"]} | RECIPE, name="bikes")
    point(one, "bikes@1")
    wait_until_all_serve(champion)
    assert other.get("/models/bikes@production/live")["n_predictions"] == 0

    # Serve 2012 through both replicas, and see the drift before any label.
    for turn, start in enumerate(range(0, len(rows), 200)):
        batch = records[start : start + 200]
        replicas[turn % 2].predict_records("bikes@production", batch, ids=[row["instant"] for row in batch])
    eventually(lambda: one.get("/models/bikes@production/live")["n_predictions"] == len(rows))
    served = other.get("/models/bikes@production/live")
    assert (served["n_labelled"], served["metrics"]) == (0, {})
    assert (served["drift"]["drifted"], served["drift"]["columns"][0]["name"]) == (True, "dteday")
    for replica in replicas:
        eventually(lambda node=replica: value(node, "svmd_drifted", name="bikes", version="1") == 1)

    # The labels of January to September come, twice, and the score falls.
    known = [row for row in rows if row["dteday"] < "2012-10"]
    for replica in replicas:
        joined = feedback(
            replica, "bikes", [row["instant"] for row in known], [int(row["cnt"]) for row in known]
        )
        assert (joined["matched"], joined["unmatched"]) == (len(known), 0)
    scored = one.get("/models/bikes@production/live")
    assert (scored["n_predictions"], scored["n_labelled"]) == (len(rows), len(known))
    assert scored["metrics"]["rmse"] > 1.2 * scored["training"]["metrics"]["rmse"]
    assert {"score_fell", "partly_labelled"} <= set(codes(scored))
    assert sum(window["n_labelled"] for window in scored["windows"]) == len(known)
    assert other.get("/models/bikes@production/live") == scored

    # Retrain by the same recipe, and compare on the months that neither model has seen.
    labelled = succeeded(other.http.post("/datasets", json={"feedback": "bikes"}))
    both = [history["id"], labelled["id"]]
    job_id = one.submit({"like": "bikes@production", "dataset_ids": both, "name": "bikes"})
    eventually(lambda: other.get(f"/jobs/{job_id}", wait=60)["status"] not in UNFINISHED, seconds=600)
    challenger = other.get(f"/jobs/{job_id}")["model"]
    assert (challenger["version"], challenger["n_rows"]) == (2, history["n_rows"] + len(known))
    assert (challenger["task"], challenger["parameters"]["C"]) == ("regression", 10)
    autumn = without(text, "2011", "2012-0")
    compared = succeeded(
        other.upload("/models/bikes@2/evaluate/file?against=bikes@production", autumn, "q4.csv")
    )
    assert (compared["against"]["model_id"], compared["against"]["verdict"]) == (champion["id"], "better")

    # Promote it, and roll back. A model of something else is refused.
    succeeded(other.http.put("/models/bikes@2/aliases/production?strict=true"))
    wait_until_all_serve(challenger)
    assert one.get("/models/bikes@production/live")["n_predictions"] == 0
    one.train(name="bikes")
    problem(one.http.put("/models/bikes@3/aliases/production?strict=true"), 409, "incompatible_version")
    (alias,) = one.get("/models/bikes/aliases")["items"]
    point(one, f"bikes@{alias['previous_version']}")
    wait_until_all_serve(champion)
    assert other.get("/models/bikes@production/live")["metrics"] == scored["metrics"]
    assert not any("Traceback" in replica.log() for replica in replicas)
