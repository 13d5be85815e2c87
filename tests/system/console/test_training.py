"""The dataset's form: every task, folds by group or time, and the settings of an earlier model."""

import numpy as np
from playwright.sync_api import expect

from tests.system.console.steps import (
    expect_problem,
    fits_sideways,
    press,
    preview,
    shown_model,
    unfold_options,
)

SIZES = np.random.default_rng(0).normal(10, 1, 60).round(2)
VISITS = "patient_id,day,size,cost,ill\n" + "".join(
    f"p{n % 12},{np.datetime64('2024-01-01') + n},{size},{3 * size:.2f},{'yes' if size > 10 else 'no'}\n"
    for n, size in enumerate(SIZES)
)


def test_a_number_is_predicted_with_folds_by_time_and_then_no_target_finds_unusual_rows(open_page, server):
    page = open_page(server, viewport={"width": 360, "height": 640})
    preview(page, "costs.csv", VISITS)
    expect(offers := page.get_by_role("list", name="Suggestions")).to_be_hidden()
    (target := page.get_by_label("Column to predict")).select_option("ill")
    expect(page.get_by_label("Treat it as")).to_be_hidden()
    unfold_options(page)
    page.get_by_label("Learner").select_option("AdaBoost")
    page.get_by_label("Give probabilities").check()
    target.select_option("cost")
    expect(page.get_by_label("Treat it as")).to_have_value("regression")
    expect(page.get_by_role("button", name="Compare model families")).to_be_hidden()
    assert fits_sideways(page)
    press(offers, "Test on later rows")
    expect(offers).to_be_hidden()
    page.get_by_label("Intervals").fill("0.8")
    press(page, "Train")
    model = shown_model(page, server)
    assert (model["task"], model["scores"]["scheme"]) == ("regression", "time")
    assert (model["request"]["time_column"], model["request"]["coverage"]) == ("day", 0.8)

    page.go_back()
    target.select_option("None: find unusual rows")
    unfold_options(page)
    page.get_by_label("Share to flag").fill("0.1")
    page.get_by_label("Time column").select_option("")
    press(offers, "Test on new groups")
    expect(page.get_by_label("Group column")).to_have_value("patient_id")
    press(page, "Train")
    model = shown_model(page, server)
    assert (model["task"], model["parameters"]["nu"]) == ("anomaly", 0.1)
    assert model["scores"]["scheme"] == "grouped"

    page.goto(f"/#/datasets/{model['dataset_ids'][0]}?model={model['id']}")
    expect(target).to_have_value("None: find unusual rows")
    expect(page.get_by_label("Share to flag")).to_have_value("0.1")
    expect(page.get_by_role("group", name="Kept from before")).to_be_hidden()


def test_a_model_is_reopened_with_an_override_and_the_options_that_have_no_field(page, server):
    dataset = server.upload("/datasets/file", VISITS).json()
    options = {"nu": 0.3, "gamma": "auto", "seed": 4, "class_weight": {"yes": 2}, "ignore": ["day"]}
    first = server.train({"dataset_id": dataset["id"], "target": "ill"}, folds=3, **options)
    page.goto(f"/#/datasets/{dataset['id']}?model={first['id']}&group_column=patient_id")
    expect(page.get_by_label("Group column")).to_be_focused()
    kept = page.get_by_role("group", name="Kept from before")
    expect(kept.get_by_role("checkbox", checked=True)).to_have_count(4)
    page.get_by_label("Learner").select_option("AdaBoost")
    kept.get_by_label("gamma").uncheck()
    press(page, "Train")
    expect_problem(kept.get_by_label("nu"), "does not apply")
    page.get_by_label("Learner").select_option("SVM")
    kept.get_by_label("gamma").check()
    press(page, "Train")
    assert shown_model(page, server)["request"] == first["request"] | {"group_column": "patient_id"}


def test_a_libsvm_file_of_measurements_gives_a_regression(page, server):
    preview(page, "sizes.libsvm", "".join(f"{3 * size:.2f} 1:{size}\n" for size in SIZES))
    press(page, "Train")
    assert shown_model(page, server)["task"] == "regression"
