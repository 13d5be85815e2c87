"""Comparing two stored models on the same rows."""

import numpy as np
import polars as pl
import pytest

from tests.support.live import problem


def rows(seed, n=300):
    """`a` tells most of each target, `b` some, and `noise` nothing."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, n)).round(6)
    amount = 2 * a + b + random.normal(0, 0.3, n)
    grade = np.select([amount > 2.5, amount > 0], ["top", "yes"], "no")
    columns = {"a": a, "b": b, "noise": noise, "amount": amount, "grade": grade}
    return pl.DataFrame(columns | {"label": np.where(amount > 0, "yes", "no")})


def train(server, frame, features, target="label", **options):
    body = {"records": frame.select(*features, *filter(None, [target])).to_dicts(), "target": target}
    return server.train(body, **options)["id"]


def send(server, model, other, frame, metric=None, **fields):
    query = {"against": other} | ({"metric": metric} if metric else {})
    body = fields if frame is None else {"records": frame.to_dicts()} | fields
    return server.http.post(f"/models/{model}/evaluate", params=query, json=body)


def compare(*arguments, **options):
    response = send(*arguments, **options)
    assert response.status_code == 200, response.text
    reply = response.json()
    return reply, reply["against"], {each["code"]: each["message"] for each in reply["warnings"]}


@pytest.fixture(scope="module")
def good(server):
    return train(server, rows(0), ["a", "b"], name="against-good")


@pytest.fixture(scope="module")
def poor(server):
    return train(server, rows(0), ["b"], name="against-poor")


def test_models_of_other_columns_are_compared_from_either_side(server, good, poor):
    reply, against, warnings = compare(server, good, "against-poor", rows(1))
    alone = [
        server.http.post(f"/models/{m}/evaluate", json={"records": rows(1).to_dicts()}) for m in (good, poor)
    ]
    assert reply | {"against": None} == alone[0].json()
    assert against["metrics"] == alone[1].json()["metrics"]
    assert (against["model_id"], against["metric"], against["n_rows"]) == (poor, "accuracy", 300)
    assert against["difference"] == pytest.approx(reply["accuracy"] - against["metrics"]["accuracy"])
    assert 0 < against["low"] < against["difference"] < against["high"]
    assert (against["verdict"], warnings) == ("better", {})

    swapped = compare(server, poor, good, rows(1))[1]
    assert (swapped["verdict"], swapped["high"]) == ("worse", pytest.approx(-against["low"]))
    from_file = server.upload(f"/models/{good}/evaluate/file?against={poor}", rows(1).write_csv())
    assert from_file.json()["against"]["low"] == pytest.approx(against["low"])
    matrix = {"X": rows(1).select("a", "b").rows(), "y": rows(1)["label"].to_list()}
    assert compare(server, good, poor, None, **matrix)[1] == against


def test_a_lower_error_is_a_positive_difference(server):
    close, far = (train(server, rows(0), names, "amount", task="regression") for names in ("ab", "b"))
    assert compare(server, close, far, rows(1))[1]["metric"] == "r2"
    reply, against, _ = compare(server, close, far, rows(1), "rmse")
    assert against["difference"] == pytest.approx(against["metrics"]["rmse"] - reply["metrics"]["rmse"])
    assert against["verdict"] == "better"
    _, constant, warnings = compare(server, close, far, rows(1).with_columns(amount=1.5))
    assert (constant["difference"], constant["verdict"]) == (None, "undecided")
    assert "r2 undefined" in warnings["no_verdict"]


def test_anomalies_are_compared_by_their_marks(server):
    sharp, blind = (train(server, rows(0), [name], None, task="anomaly") for name in "ab")
    odd = pl.int_range(300) < 40
    marked = rows(1).with_columns(a=pl.col("a") + 6 * odd, odd=odd)
    against = compare(server, sharp, blind, marked, target="odd")[1]
    assert (against["metric"], against["verdict"]) == ("auc", "better")
    _, against, warnings = compare(server, sharp, blind, marked)
    assert (against["difference"], against["verdict"]) == (None, "undecided")
    assert "Without marks" in warnings["no_verdict"]


def test_equal_models_and_a_handful_of_rows_are_undecided(server, good, poor):
    twin = train(server, rows(0), ["a", "b"])
    for other in (good, twin):
        against = compare(server, good, other, rows(1))[1]
        assert (against["difference"], against["verdict"]) == (0, "undecided")
    telling = rows(1, 3000).filter(pl.col("b") * pl.col("amount") < -1)
    for n in (1, 2, 19):
        _, against, warnings = compare(server, good, poor, telling[:n])
        assert against["verdict"] == "undecided"
        assert "no_verdict" in warnings
    assert against["low"] == 0 < against["difference"]
    assert compare(server, good, poor, telling[:20])[1]["verdict"] == "better"


def test_a_class_that_one_model_lacks_counts_against_it(server, good):
    graded = train(server, rows(0), ["a", "b"], "grade")
    _, against, warnings = compare(server, graded, good, rows(1))
    assert against["verdict"] == "better"
    assert warnings["unknown_labels"].startswith("For against-good@1: The model does not know 'top'")
    assert "other_target" in warnings
    refused = problem(send(server, graded, good, rows(1), "auc"), 422, "option_does_not_apply")
    assert "their classes differ" in refused["detail"]


@pytest.mark.parametrize(
    ("n_older", "options"),
    [(0, {}), (1200, {}), (1200, {"target": "amount", "task": "regression"}), (1200, {"target": "grade"})],
)
def test_a_model_never_wins_on_rows_that_it_was_trained_on(server, n_older, options):
    """With older rows, the stored sample holds only some of the training rows."""
    feedback, fresh = rows(2), rows(3)
    champion = train(server, rows(0), ["b"], **options)
    memoriser = train(
        server, pl.concat([rows(4, n_older), feedback]), ["b", "noise"], gamma=500, C=10, **options
    )

    for model, other, end in ((memoriser, champion, "low"), (champion, memoriser, "high")):
        _, against, warnings = compare(server, model, other, feedback)
        assert abs(against["difference"]) > 0.2
        assert (against["verdict"], against[end]) == ("undecided", 0)
        assert memoriser in warnings["comparison_flattered"]

    reply, mixed, warnings = compare(server, memoriser, champion, pl.concat([feedback, fresh]))
    honest = compare(server, memoriser, champion, fresh)[1]
    assert reply["metrics"][mixed["metric"]] > mixed["metrics"][mixed["metric"]]
    assert mixed["difference"] == pytest.approx(honest["difference"], abs=0.02)
    assert mixed["verdict"] == honest["verdict"]
    assert 280 <= mixed["n_rows"] <= 300  # far from every support vector, a new row's f may be an old one's
    assert f"{600 - mixed['n_rows']} of 600 rows" in warnings["training_rows_left_out"]


def test_rows_in_time_order_are_resampled_in_runs(server, poor):
    timed = train(server, rows(0).with_columns(t=pl.int_range(300)), "abt", time_column="t", ignore=["t"])
    _, against, warnings = compare(server, timed, poor, rows(1))
    assert "runs of 7 rows" in warnings["dependent_rows"]
    assert against["verdict"] == "better"


def test_a_few_training_rows_do_not_tip_a_verdict(server):
    """Eight rows among 300 are too few to prove an overlap, and are all that the models disagree on."""
    old, new = (rows(seed, n).with_columns(a=pl.col("amount").sign() * 5) for seed, n in ((0, 300), (1, 300)))
    odd = rows(6, 8).with_columns(a=pl.lit(25.0), label=pl.lit("no"))
    taught = train(server, pl.concat([old, odd]), "ab", C=100, gamma=0.1)
    plain = train(server, old, "ab", kernel="linear")
    _, against, warnings = compare(server, taught, plain, pl.concat([new, odd]))
    assert list(warnings.keys() & {"training_overlap", "training_rows_left_out"}) == [
        "training_rows_left_out"
    ]
    assert (against["n_rows"], against["verdict"]) == (300, "undecided")


def test_a_dataset_of_the_training_is_recognised_though_every_row_repeats(server):
    frames = (rows(seed).select(pl.col("a", "b").sign(), "label") for seed in range(2))
    ids = [server.http.post("/datasets", json={"records": each.to_dicts()}).json()["id"] for each in frames]
    champion = server.train({"dataset_id": ids[0], "target": "label", "features": ["b"]})["id"]
    challenger = server.train({"dataset_ids": ids, "target": "label"})["id"]
    _, against, warnings = compare(server, challenger, champion, None, dataset_id=ids[1])
    assert (against["verdict"], against["difference"] > 0.1) == ("undecided", True)
    assert ids[1] in warnings["training_overlap"]


def test_a_model_may_lose_on_its_own_training_rows(server, poor):
    _, against, warnings = compare(server, train(server, rows(5), ["a", "b"]), poor, rows(0))
    assert against["verdict"] == "better"
    assert "against-poor@1" in warnings["comparison_flattered"]


def test_groups_are_resampled_whole_and_weights_are_not_read(server, poor):
    def grouped(frame, n):
        return frame.with_columns(shop=pl.int_range(300) % n, weight=1.0 + pl.int_range(300) % 3)

    names = ["a", "b", "shop", "weight"]
    model = train(server, grouped(rows(0), 30), names, group_column="shop", weight_column="weight")
    reply, against, _ = compare(server, model, poor, grouped(rows(1), 30))
    assert against["difference"] == pytest.approx(reply["accuracy"] - against["metrics"]["accuracy"])
    assert against["verdict"] == "better"
    _, against, warnings = compare(server, model, poor, grouped(rows(1), 4))
    assert against["verdict"] == "undecided"
    assert "4 groups" in warnings["no_verdict"]
    assert "dependent_rows" in compare(server, model, poor, rows(1))[2]


def test_what_cannot_be_compared_is_refused_by_name(server, good, poor):
    anomaly = train(server, rows(0), ["a"], None, task="anomaly")
    for other, metric, status, code, field in [
        ("absent", None, 404, "model_not_found", "against"),
        (anomaly, None, 422, "wrong_task", "against"),
        (poor, "rmse", 422, "invalid_value", "metric"),
        (poor, "log_loss", 422, "option_does_not_apply", "metric"),
    ]:
        assert problem(send(server, good, other, rows(1), metric), status, code)["field"] == field
    lacking = problem(send(server, poor, good, rows(1).drop("a")), 422, "missing_column")
    assert lacking["detail"].startswith("For against-good@1, which against names: The model needs 'a'")
    alone = server.http.post(f"/models/{good}/evaluate?metric=f1", json={"records": rows(1).to_dicts()})
    problem(alone, 422, "option_does_not_apply")
