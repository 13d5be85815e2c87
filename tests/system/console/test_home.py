"""The home page: a first visit, the lists, and importing a model."""

from contextlib import closing

from playwright.sync_api import expect

from tests.support.live import Server
from tests.system.console.steps import PETS, expect_problem, press, shown_model, tab_to, upload


def test_a_first_visit_trains_the_example_by_keyboard_alone(open_page, tmp_path):
    with closing(Server(tmp_path)) as server:
        page = open_page(server.ready())
        page.goto("/#/")
        expect(page.get_by_role("link", name="Open the playground")).to_be_visible()
        for name in ("Try the example", "Train"):
            tab_to(page, page.get_by_role("button", name=name, exact=True))
            page.keyboard.press("Enter")
        model = shown_model(page, server)
        assert (model["name"], model["target"], model["n_rows"]) == ("wine", "cultivar", 178)

        page.get_by_role("link", name="Home", exact=True).click()
        row = page.get_by_role("row", name="wine@1")
        expect(row).to_contain_text(f"{model['validation']['accuracy']:.1%}")
        expect(page.get_by_role("button", name="Try the example")).to_be_hidden()

        tab_to(page, page.get_by_role("tab", name="Models"))
        page.keyboard.press("End")
        expect(
            page.get_by_role("row", name="Training: wine, predicting cultivar Done wine@1")
        ).to_be_visible()
        page.keyboard.press("Home")
        press(page, "Delete wine@1")
        press(page, "Delete")
        expect(page.get_by_role("button", name="Try the example")).to_be_visible()


def test_a_list_is_paged_and_a_deletion_is_confirmed(page, server):
    for number in range(11):
        server.upload("/datasets/file", PETS, f"paged-{number}.csv")
    total = server.get("/datasets")["total"]
    page.goto("/#/?list=datasets")
    expect(page.get_by_text(f"1–10 of {total}")).to_be_visible()
    press(page, "Next")
    press(page, "Delete paged-0.csv")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Delete paged-0.csv")).to_be_focused()
    assert server.get("/datasets")["total"] == total

    page.keyboard.press("Enter")
    press(page, "Delete")
    expect(page.get_by_role("link", name="paged-0.csv")).to_be_hidden()
    assert server.get("/datasets")["total"] == total - 1


def test_a_released_model_is_not_deleted(page, server):
    server.train(name="released")
    server.http.put("/models/released@1/aliases/production").raise_for_status()
    page.goto("/#/")
    press(page, "Delete released@1")
    press(page, "Delete")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("production")


def test_a_model_file_is_imported(page, server):
    original = server.train_file(PETS, target="kind")
    exported = server.http.get(f"/models/{original['id']}/export", params={"format": "svmd"}).content
    page.goto("/#/")
    press(page, "Import a model")
    file = page.get_by_label("Model file")
    file.set_input_files(upload("pets.csv", PETS))
    press(page, "Import")
    expect_problem(file, "LIBSVM")
    file.set_input_files(upload("pets.svmd", exported))
    page.get_by_label("Name", exact=True).fill("brought-in")
    press(page, "Import")
    model = shown_model(page, server)
    assert (model["name"], model["data_hash"]) == ("brought-in", original["data_hash"])
