"""The console's main journeys in a second browser."""

import csv
import shutil

import pytest

pytest.importorskip("marionette_driver")

from marionette_driver.keys import Keys

from tests.system.console.firefox import labelled, launch

SIZES = "size,label\n" + "".join(f"{n}.5,{'large' if n > 24 else 'small'}\n" for n in range(40))
PREDICTION = "//*[contains(concat(' ', @class, ' '), ' prediction ')]"
PLANE = "//*[@role = 'application']"
N_POINTS = "//dt[. = 'points']/../dd"
HAS_CHART = """
    return [...document.querySelectorAll("main div")]
        .map(({ shadowRoot }) => shadowRoot?.querySelector("#margins svg"))
        .some((chart) => chart?.getBoundingClientRect().height > 50)
"""


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox: it is not on the PATH")
    with launch(program, tmp_path) as firefox:
        yield firefox


def test_a_file_becomes_a_model_that_is_read_tried_and_used(server, firefox, tmp_path):
    (table := tmp_path / "firefox.csv").write_text(SIZES)
    firefox.open(f"{server.url}/")
    firefox.type(labelled("Drop a file here"), str(table))
    firefox.choose("Column to predict", "label")
    firefox.press("Train")
    model_id = firefox.until(lambda: firefox.driver.get_url().partition("#/models/")[2], "the model's page")
    firefox.see(server.get(f"/models/{model_id}/diagnostics")["assessment"]["headline"])
    firefox.until(lambda: firefox.run(HAS_CHART), "the chart of margins")
    firefox.press("Download the report")
    assert "<svg" in firefox.saved("*report.html")

    firefox.press("Try a row")
    firefox.see("small", PREDICTION)
    firefox.act(labelled("size"), lambda field: field.clear())
    firefox.type(labelled("size"), "39", Keys.ENTER)
    firefox.see("large", PREDICTION)

    firefox.press("Files")
    (new := tmp_path / "new.csv").write_text("id,size\na,1\nb,39\n")
    firefox.type(labelled("Drop a file to score"), str(new))
    firefox.press("Score and download")
    rows = csv.DictReader(firefox.saved("new-predictions.csv").splitlines())
    assert [row["prediction"] for row in rows] == ["small", "large"]

    firefox.press("Playground")
    firefox.see("72", N_POINTS)
    firefox.click(PLANE)
    firefox.see("73", N_POINTS)
    firefox.type(labelled("Gamma"), Keys.CONTROL, "z")
    firefox.see("72", N_POINTS)
    firefox.choose("Task", "regression")
    firefox.see("outside the tube")
    firefox.has(f"{PLANE}//*[@class = 'margin'][starts-with(@d, 'M')]")
    assert firefox.faults() == []
