"""From a dropped file to a model: the preview, its corrections and its refusals."""

import csv
import io
import re

from playwright.sync_api import expect

from benchmarks.wide_tables import wide_columns, written
from tests.system.console.steps import (
    PETS,
    drop,
    expect_problem,
    fits_sideways,
    press,
    preview,
    shown_model,
    unfold_options,
    upload,
)

ORDERS = "id,size,zone,note,late\n" + "".join(
    f"{n},{n * 7 % 23 if n % 10 else ''},{n % 3},{'ab'[n % 2]}x,{'yes' if n * 7 % 23 > 11 else 'no'}\n"
    for n in range(1, 41)
)
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "\"'></select><script>alert(1)</script>",
    "__proto__",
    "querySelector",
    "\u202eright to left",
    "W" * 150,
]


def stored(server, name):
    return [dataset["id"] for dataset in server.get("/datasets")["items"] if dataset["name"] == name]


def test_kinds_are_shown_and_corrected_and_the_model_is_cross_validated(page, server):
    preview(page, "2024 Commandes livrées.csv", ORDERS, target="late")
    expect(page.get_by_label("Read id as")).to_have_value("identifier")
    expect(page.get_by_role("row", name="size").get_by_role("cell").nth(2)).to_have_text("4")
    page.get_by_label("Read zone as").select_option("Category")
    page.get_by_label("Read note as").select_option("Leave out")
    press(page, "Train")
    model = shown_model(page, server)
    assert (model["name"], model["validation"]["folds"]) == ("commandes-livrees", 5)
    assert [(column["kind"], column["role"]) for column in model["columns"][1:4]] == [
        ("numeric", "feature"),
        ("categorical", "feature"),
        ("categorical", "ignored"),
    ]


def test_only_the_options_that_apply_are_sent(page, server):
    preview(page, "orders.csv", ORDERS, target="late")
    unfold_options(page)
    page.get_by_label("Gamma").fill("3")
    page.get_by_label("Search for the best settings").check()
    page.get_by_label("Balance the classes").check()
    page.get_by_label("Learner").select_option("AdaBoost")
    expect(page.get_by_label("Gamma")).to_be_hidden()
    page.get_by_label("Rounds").fill("7")
    press(page, "Train")
    model = shown_model(page, server)
    assert (model["algorithm"], model["parameters"]["rounds"], model["tuning"]) == ("adaboost", 7, None)
    assert set(model["parameters"]["class_weight"]) == {"yes", "no"}


def test_each_refusal_stands_beside_its_cause(page):
    preview(page, "orders.csv", ORDERS, target="id")
    press(page, "Train")
    expect_problem(target := page.get_by_label("Column to predict"), "continuous")
    target.select_option("late")
    expect(target).not_to_have_attribute("aria-invalid", "true")

    (name := page.get_by_label("Name of the model")).fill("two words")
    press(page, "Train")
    expect_problem(name, "with no spaces: two-words would do")
    name.fill("orders")

    unfold_options(page)
    (C := page.get_by_label("C", exact=True)).fill("-1")
    unfold_options(page)
    press(page, "Train")
    expect_problem(C, "greater than 0")
    C.clear()

    page.get_by_label("Read id as").select_option("Number")
    page.get_by_label("Read note as").select_option("Number")
    page.get_by_role("tab", name="First rows").click()
    press(page, "Train")
    expect_problem(page.get_by_label("Read note as"), "holds no number")
    expect(page.locator("[aria-invalid]")).to_have_count(1)


def test_a_file_that_cannot_be_read_is_refused_in_the_drop_zone(page):
    drop(page, "nothing.csv", "")
    expect_problem(page.get_by_label("Drop a file here"), "empty")


def test_a_doubtful_first_row_is_settled_with_a_file_option(page):
    drop(page, "doubt.csv", "7,3,kind\n" + "".join(f"{n % 9},{n % 4},{'ab'[n % 2]}\n" for n in range(30)))
    expect_problem(header := page.get_by_label("Header"), "could be a header or data")
    header.select_option("true")
    press(page, "Read the file")
    expect(page.get_by_text("30 rows and 3 columns")).to_be_visible()


def test_doubtful_dates_are_settled_by_reading_the_file_again(page, server):
    rows = "".join(f"{n % 12 + 1:02}/{n % 5 + 1:02}/2024,{'ab'[n % 2]}\n" for n in range(30))
    preview(page, "dates.csv", f"day,kind\n{rows}", target="kind")
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("could be")
    press(page, "Train")
    expect_problem(order := page.get_by_label("Date order"), "could be")
    order.select_option("dmy")
    press(page, "Read the file")
    expect(page.get_by_role("list", name="Warnings")).to_be_hidden()
    press(page, "Train")
    assert shown_model(page, server)["columns"][0]["kind"] == "date"
    assert len(stored(server, "dates.csv")) == 1


def test_reading_again_keeps_the_choices_and_any_dataset_that_is_in_use(page, server):
    preview(page, "reread.csv", ORDERS, target="late")
    page.get_by_label("Read note as").select_option("Leave out")
    page.get_by_label("Name of the model").fill("mine")
    (first,) = stored(server, "reread.csv")

    held = []
    page.route("**/datasets/file", lambda route: held.append(route), times=1)
    press(page, "Read the file another way")
    with page.expect_request("**/datasets/file"):
        press(page, "Read the file")
    press(page, "Cancel")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        held[0].continue_()
    assert stored(server, "reread.csv") == [first]

    other = server.upload("/datasets/file", ORDERS).json()["id"]
    server.train({"dataset_ids": [other, first], "target": "late"})
    press(page, "Read the file another way")
    with page.expect_response("**/jobs?*"):
        press(page, "Read the file")
    expect(page).not_to_have_url(re.compile(first))
    page.get_by_role("link", name="Playground").click()
    page.go_back()
    expect(page.get_by_label("Column to predict")).to_have_value("late")
    expect(page.get_by_label("Read note as")).to_have_value("ignore")
    expect(page.get_by_label("Name of the model")).to_have_value("mine")
    assert stored(server, "reread.csv")[1:] == [first]


def test_a_reading_that_is_overtaken_by_another_file_is_not_kept(page, server):
    preview(page, "overtaken.csv", ORDERS)
    before, held = stored(server, "overtaken.csv"), []
    page.route("**/datasets/file", lambda route: held.append(route), times=1)
    press(page, "Read the file another way")
    with page.expect_request("**/datasets/file"):
        press(page, "Read the file")
    page.get_by_label("File", exact=True).set_input_files(upload("later.csv", PETS))
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        held[0].continue_()
    assert stored(server, "overtaken.csv") == before


def test_files_named_in_other_scripts_get_names_of_their_own(page):
    page.goto("/#/")
    files = [
        "клиенты.csv",
        "продажи.csv",
        "顧客 v2.csv",
        "売上 v2.csv",
        "2024.csv",
        "2025.csv",
        "я" + "a" * 99,
    ]
    names = page.evaluate(
        "async (files) => files.map((await import('/console/dataset/names.js')).suggestName)", files
    )
    assert len(set(names)) == len(files)
    assert all(re.fullmatch(r"[a-z][a-z0-9-]{0,63}", name) for name in names)


def test_a_wide_libsvm_file_needs_no_target(page, server):
    rows = (f"{n % 2} " + " ".join(f"{i}:{n % 2 + i * n % 3}" for i in range(1, 61)) for n in range(20))
    preview(page, "wide.libsvm", "\n".join(rows))
    press(page, "Next")
    expect(page.get_by_text("51–61 of 61")).to_be_visible()
    press(page, "Train")
    assert shown_model(page, server)["classes"] == [0, 1]


def test_the_target_of_a_wide_table_is_typed_and_lists_are_brief(page, server):
    lists = []
    page.on(
        "request", lambda request: lists.extend(re.findall(r"/(?:models|jobs|datasets)\?.*", request.url))
    )
    preview(page, "genes.csv", written(wide_columns(1500), "csv"))
    page.get_by_label("Column to predict").fill("lab")
    expect(page.locator(".essentials datalist option")).to_have_text(["label"])
    page.get_by_label("Column to predict").fill("label")
    press(page, "Train")
    assert len(shown_model(page, server)["features"]) == 1499
    assert lists
    assert [address for address in lists if "brief=true" not in address] == []


def test_hostile_names_labels_and_cells_stay_text_on_a_phone(open_page, server):
    target, labels = "<b>target</b>", ["<i>one</i>", "<svg onload=alert(1)>"]
    rows = [
        [f"<u>{(n + place) % 3}</u>" for place in range(len(HOSTILE))] + [labels[n % 2]] for n in range(30)
    ]
    csv.writer(text := io.StringIO()).writerows([[*HOSTILE, target], *rows])
    name = f"<img src=x onerror=alert(1)>{'w' * 100}.csv"
    page = open_page(server, viewport={"width": 360, "height": 640}, color_scheme="dark")
    markup = page.get_by_role("main").locator("img, script, b, i, u, [onload]")

    preview(page, name, text.getvalue(), target=target)
    expect(page.get_by_role("table").locator("strong")).to_have_text([*HOSTILE, target])
    expect(page.get_by_label("Column to predict")).to_have_accessible_description(re.compile(labels[0]))
    page.get_by_label("Read __proto__ as").select_option("Leave out")
    unfold_options(page)
    assert fits_sideways(page)
    page.get_by_role("tab", name="First rows").click()
    expect(page.get_by_role("cell", name=labels[1]).first).to_be_visible()
    assert (markup.count(), fits_sideways(page)) == (0, True)

    press(page, "Train")
    model = shown_model(page, server)
    assert model["classes"] == labels
    assert model["features"] == [each for each in HOSTILE if each != "__proto__"]

    page.goto("/#/?list=datasets")
    expect(page.get_by_role("link", name=name)).to_be_visible()
    assert (markup.count(), fits_sideways(page)) == (0, True)
    press(page, f"Delete {name}")
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(f"Delete {name}?")


def test_a_file_is_taken_by_a_real_drop(page, tmp_path):
    (file := tmp_path / "dropped.csv").write_text(PETS)
    page.goto("/#/")
    box = page.get_by_text("Drop a file here").bounding_box()
    drag = {
        "x": box["x"],
        "y": box["y"],
        "data": {"items": [], "files": [str(file)], "dragOperationsMask": 1},
    }
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", drag | {"type": step})
    expect(page.get_by_role("heading", name="dropped.csv")).to_be_visible()
