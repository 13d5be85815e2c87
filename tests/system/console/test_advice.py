"""The API's advice names its own options, and can be followed from the console."""

import pytest
from playwright.sync_api import expect

from tests.system.console.steps import PETS, press, preview, shown_model, unfold_options, upload

HEADLESS = "".join(f"{n},{n % 7},{int(n > 14)}\n" for n in range(30))
ADVISED = "C gamma tol scale class_weight=balanced folds time_limit tune rounds depth early_stopping"


def test_a_warning_leads_to_the_file_option_that_it_names(page):
    preview(page, "headless.csv", HEADLESS, target="column_3")
    press(page.get_by_role("listitem").filter(has_text="set “Header” to"), "Set header")
    expect(header := page.get_by_label("Header")).to_be_focused()
    header.select_option(label="true: first row is names")
    press(page, "Read the file")
    expect(page.get_by_text("29 rows and 3 columns")).to_be_visible()


def test_so_does_a_warning_about_a_scored_or_evaluated_file(page, server):
    model = server.train_file(HEADLESS, target="column_3")
    page.goto(f"/#/models/{model['id']}/files")
    for title, action in [("Score a file", "Score and download"), ("Evaluate a file", "Evaluate")]:
        card = page.get_by_role("region", name=title)
        card.get_by_label("Drop a file").set_input_files(upload("headless.csv", HEADLESS))
        press(card, action)
        press(card, "Set header")
        expect(card.get_by_label("Header")).to_be_focused()


def test_each_option_that_findings_name_is_labelled_with_that_word(page):
    preview(page, "labelled.csv", PETS)
    unfold_options(page)
    labels = page.get_by_role("region", name="Training").locator("label").all_text_contents()
    assert set(ADVISED.lower().split()) <= set(" ".join(labels).lower().split())


def test_a_model_leads_back_to_its_settings_until_its_dataset_is_deleted(page, server):
    dataset = server.upload("/datasets/file", HEADLESS + HEADLESS).json()
    source = {"dataset_id": dataset["id"], "target": "column_3", "name": "again"}
    first = server.train(source, kernel="poly", degree=2, C=7, scale="none", folds=3, ignore=["column_2"])
    page.goto("/#/models/again")
    page.get_by_role("link", name="Change the settings").click()
    expect(gamma := page.get_by_label("Gamma")).to_have_value("")
    gamma.fill("2")
    expect(page.get_by_label("Naive Bayes")).to_be_checked()
    page.get_by_label("Scaling").select_option("standard")
    expect(gamma).to_have_value("")
    press(page, "Train")

    second = shown_model(page, server)
    assert (second["version"], second["columns"], second["validation"]["folds"]) == (2, first["columns"], 3)
    assert second["parameters"] == first["parameters"] | {"scale": "standard", "gamma": pytest.approx(1)}

    server.http.delete(f"/datasets/{dataset['id']}")
    page.reload()
    expect(page.get_by_role("heading", name="again")).to_be_visible()
    expect(page.get_by_role("link", name="Change the settings")).to_have_count(0)
