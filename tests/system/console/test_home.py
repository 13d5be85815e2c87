"""The home page: a first visit, the lists, and importing a model."""

from contextlib import closing

from playwright.sync_api import expect

from tests.support.live import Server
from tests.system.console.steps import PETS, drop, expect_problem, press, shown_model, tab_to, upload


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


def test_a_list_is_searched_and_paged_and_a_deletion_is_confirmed(page, server):
    for number in range(11):
        server.upload("/datasets/file", PETS, f"paged-{number}.csv")
    total = server.get("/datasets")["total"]
    page.goto("/#/?list=datasets")
    expect(page.get_by_text(f"1–10 of {total}")).to_be_visible()
    (search := page.get_by_label("Search datasets")).fill("PAGED-0")
    expect(page.get_by_role("row")).to_contain_text(["Dataset", "paged-0.csv"])
    search.fill("%")
    expect(page.get_by_text("Nothing matches “%”.")).to_be_visible()
    search.fill("paged-")
    expect(page.get_by_text("1–10 of 11")).to_be_visible()
    press(page, "Next")
    press(page, "Delete paged-0.csv")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Delete paged-0.csv")).to_be_focused()
    assert server.get("/datasets")["total"] == total

    page.keyboard.press("Enter")
    press(page, "Delete")
    expect(page.get_by_role("link", name="paged-0.csv")).to_be_hidden()
    assert server.get("/datasets")["total"] == total - 1


def test_a_training_that_finishes_meanwhile_is_listed(page, server):
    page.goto("/#/")
    expect(page.get_by_role("tab", name="Models")).to_be_visible()
    server.train(name="meanwhile")
    expect(page.get_by_role("link", name="meanwhile@1")).to_be_visible()


def test_a_released_model_is_not_deleted(page, server):
    server.train(name="released")
    server.http.put("/models/released@1/aliases/production").raise_for_status()
    page.goto("/#/")
    press(page, "Delete released@1")
    press(page, "Delete")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        "released@1 is in use as released@production. "
        "First move or remove that alias, in the model's Versions tab."
    )


def test_a_model_file_is_imported(page, server):
    original = server.train_file(PETS, target="kind")
    exported = server.http.get(f"/models/{original['id']}/export", params={"format": "svmd"}).content
    page.goto("/#/")
    press(page, "Import a model")
    file = page.get_by_label("Model file")
    file.set_input_files(upload("pets.csv", PETS))
    press(page, "Import")
    expect_problem(file, "LIBSVM")
    file.set_input_files(upload("my-pets-12 (1).svmd", exported))
    expect(name := page.get_by_label("Name", exact=True)).to_have_value("my-pets")
    name.fill("brought in")
    press(page, "Import")
    expect_problem(name, "^Start with a letter")
    name.fill("brought-in")
    press(page, "Import")
    model = shown_model(page, server)
    assert (model["name"], model["data_hash"]) == ("brought-in", original["data_hash"])


def test_an_import_is_offered_the_name_that_its_file_holds(page, server):
    exported = server.http.get(f"/models/{server.train(name='churn')['id']}/export").content
    page.goto("/#/")
    press(page, "Import a model")
    page.get_by_label("Model file").set_input_files(upload("backup.svmd", exported))
    expect(page.get_by_label("Name", exact=True)).to_have_value("churn")
    press(page, "Import")
    model = shown_model(page, server)
    assert (model["name"], model["version"]) == ("churn", 2)


def test_a_cancelled_import_leaves_no_model(page, server):
    exported = server.http.get(f"/models/{server.train(name='kept')['id']}/export").content
    held = []
    page.route("**/models/import", lambda route: held.append(route))
    page.goto("/#/")
    press(page, "Import a model")
    page.get_by_label("Model file").set_input_files(upload("kept-1.svmd", exported))
    with page.expect_request("**/models/import"):
        press(page, "Import")
    press(page, "Cancel")
    expect(page.get_by_role("dialog")).to_be_hidden()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        held[0].continue_()
    assert [model["version"] for model in server.get("/models", name="kept")["items"]] == [1]


def test_a_cancelled_import_stops_its_upload(page):
    page.goto("/#/")
    press(page, "Import a model")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 10_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    page.get_by_label("Model file").set_input_files(upload("slow.svmd", bytes(2_000_000)))
    press(page, "Import")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/import")):
        press(page, "Cancel")


def test_a_second_file_overtakes_the_first(page, server):
    held = []
    page.route("**/datasets/file", lambda route: route.continue_() if held else held.append(route))
    with page.expect_request("**/datasets/file"):
        drop(page, "first.csv", PETS)
    page.get_by_label("Drop a file here").click(trial=True)
    page.get_by_label("Drop a file here").set_input_files(upload("second.csv", PETS))
    expect(page.get_by_role("heading", name="second.csv")).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        held[0].continue_()
    assert server.get("/datasets", search="first.csv")["total"] == 0
    expect(page.get_by_role("heading", name="second.csv")).to_be_visible()
