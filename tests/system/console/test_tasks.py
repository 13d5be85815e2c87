"""The pages of models without classes, and of models with a vector column."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.system.console.steps import fits_sideways, press, preview, upload

SIZES = np.random.default_rng(0).normal(10, 1, 60).round(2).tolist()
RECORDS = [{"size": size, "answer": round(3 * size)} for size in SIZES]
FILE = "size,answer\n" + "".join(f"{size},{3 * size}\n" for size in (9.5, 10.5, 14))


@pytest.mark.parametrize(
    ("options", "chart", "answer", "figure"),
    [
        (
            {"task": "regression", "target": "answer", "coverage": 0.8},
            "#residuals",
            "raises it",
            "R², on 3 rows",
        ),
        ({"task": "anomaly"}, "#scores", "Its score is", "flagged, of 3 rows"),
    ],
)
def test_a_model_without_classes_is_shown_tried_and_evaluated(page, server, options, chart, answer, figure):
    server.train({"records": RECORDS}, folds=3, name=options["task"], **options)
    page.goto("/#/")
    page.get_by_role("link", name=f"{options['task']}@1", exact=True).click()
    expect(page.locator(f"{chart} svg")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("accura", ignore_case=True)
    assert fits_sideways(page)
    page.get_by_role("tab", name="Try a row").click()
    expect(page.get_by_role("region", name="Prediction")).to_contain_text(answer)
    page.get_by_role("tab", name="Files").click()
    page.get_by_label("Drop a file to evaluate").set_input_files(upload("new.csv", FILE))
    press(page, "Evaluate")
    expect(page.get_by_text(figure)).to_be_visible()
    page.get_by_role("tab", name="Versions").click()
    expect(page.get_by_role("table")).to_contain_text("flagged" if "flagged" in figure else "R²")


def test_a_vector_column_is_previewed_trained_on_and_tried(page, server):
    X = np.random.default_rng(0).normal(size=(40, 30)) + np.arange(40)[:, None] % 2
    rows = "".join(f'"{x}",{"ab"[row % 2]}\n' for row, x in enumerate(X.tolist()))
    preview(page, "vectors.csv", f"embedding,label\n{rows}", "label")
    expect(page.get_by_label("Read embedding as").locator("option:checked")).to_have_text("Vector")
    model = server.train_file(f"embedding,label\n{rows}", target="label", name="vectors")
    page.goto("/#/")
    page.get_by_role("link", name=f"{model['name']}@1").click()
    page.get_by_role("tab", name="Try a row").click()
    expect(page.get_by_text("A list of 30 numbers")).to_be_visible()
    result = page.get_by_role("region", name="Prediction")
    expect(result).to_contain_text("moved by a distance of")
    assert fits_sideways(page)
    other = "b" if result.locator(".prediction").inner_text() == "a" else "a"
    press(page, "Try this change")
    expect(result.locator(".prediction")).to_have_text(other)
