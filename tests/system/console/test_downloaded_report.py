import numpy as np
import pytest

from tests.system.console.steps import fits_sideways

LONG = "W" * 47  # the widest name that the report shows whole


def long_named_rows():
    random, y = np.random.default_rng(0), np.arange(60) % 3
    a, b = random.normal(size=(2, 60)) + y
    columns = {f"{LONG}a": -1e7 * a, f"{LONG}b": b / 1e7, f"{LONG}c": [f"{LONG}{at % 2}" for at in range(60)]}
    columns |= {f"{LONG}y": [f"{LONG}{each}" for each in y], f"{LONG}z": -1e8 - 9e7 * (a + b**2)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize(
    "options",
    [
        {"target": f"{LONG}y", "kernel": "linear", "class_weight": "balanced"},
        {"target": f"{LONG}z", "kernel": "linear", "task": "regression", "coverage": 0.8},
        {"task": "anomaly", "nu": 0.5},
    ],
    ids=["classification", "regression", "anomaly"],
)
def test_a_report_with_long_names_fits_a_phone(open_page, server, options):
    model = server.train({"records": long_named_rows()}, name="W" * 64, folds=2, **options)
    page = open_page(server, viewport={"width": 360, "height": 700})
    page.goto(f"/models/{model['id']}/report")
    page.locator("details").evaluate_all("all => all.forEach(each => { each.open = true; })")
    assert page.locator("#worst-rows table").is_visible()
    assert fits_sideways(page)
