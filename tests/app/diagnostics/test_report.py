import base64
import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from svmd.app.diagnostics.report.charts.margins import counts_by_role
from svmd.app.diagnostics.report.options import TITLES, with_titles
from svmd.app.diagnostics.report.points import Points, residual_component
from svmd.app.diagnostics.report.wording import number, percent
from svmd.app.diagnostics.schemas import Histogram
from svmd.app.models.schemas import Parameters
from svmd.solver.diagnostics.geometry import ROLES, rank_rows
from svmd.solver.diagnostics.margins import margin_distribution
from tests.support.diagnosing import Page, words
from tests.support.live import LINE, problem


def blobs(classes=2, rows=120, features=2, apart=2.5):
    random, y = np.random.default_rng(0), np.arange(rows) % classes
    return {"X": (random.normal(size=(rows, features)) + apart * y[:, None]).tolist(), "y": y.tolist()}


def ticks(svg, anchor):
    """The value and position of each tick label. The text anchor tells the two axes apart."""
    labels = [text for text in svg.iter("text") if text.get("text-anchor") == anchor]
    return [(float(text.text.replace("−", "-")), float(text.get("x"))) for text in labels]


@pytest.fixture(scope="module")
def linear(server):
    model = server.train(blobs(features=4, apart=1), kernel="linear", folds=3)
    return model, Page(server, model)


def test_the_histogram_colours_as_many_rows_in_each_role_as_its_table_counts():
    margins = np.array([-0.5, 0.9, 0.9995, 0.9995, 1, 1.0005, 1.01, 3])
    rows = rank_rows(np.arange(8), np.zeros(8), margins, 1, tol=1e-3)
    histogram = Histogram(**margin_distribution(margins)["histogram"])
    counts = counts_by_role(histogram, rows, len(ROLES))
    assert counts.sum(axis=1).tolist() == [2, 4, 1, 1]
    assert counts[:, histogram.edges.index(1) - 1].tolist() == [0, 3, 1, 0]
    assert counts.sum(axis=0).tolist() == histogram.counts


def test_the_sections_come_in_order_and_repeat_the_diagnostics(server, linear):
    model, page = linear
    order = "verdict findings thresholds margins margin-loss confusion weights worst-rows bounds"
    assert list(page.sections) == [*order.split(), "picture", "certificate", "training"]
    diagnostics = server.get(f"/models/{model['id']}/diagnostics")
    (machine,) = diagnostics["machines"]
    assert with_titles(diagnostics["verdict"]).striptags() in page.text("verdict")
    assert machine["weights"]
    assert machine["bounds"]
    assert [row[0] for row in page.table("weights")] == [each["feature"] for each in machine["weights"]]
    worst = server.get(f"/models/{model['id']}/margins", limit=10)["items"]
    assert len(worst) == 10
    assert [int(row[0]) for row in page.table("worst-rows")] == [row["row"] for row in worst]
    counts = [list(map(int, row[1:3])) for row in page.table("confusion")]
    assert counts == model["validation"]["confusion_matrix"]
    for bound, shown in zip(machine["bounds"], page.main.iter("summary"), strict=True):
        assert ("vacuous" in words(shown)) == bound["vacuous"]
        assert bound["value"] is None or percent(bound["value"]) in words(shown)
    assert "projection" in page.text("picture")


def test_the_page_needs_only_what_its_policy_allows(linear):
    _, page = linear
    assert page.response.headers["content-type"] == "text/html; charset=utf-8"
    (style,) = re.findall(r"<style[^>]*>(.*?)</style>", page.response.text, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = page.response.headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", f"style-src 'sha256-{digest}'", "frame-ancestors 'self'"} <= set(policy)
    assert not re.search(r"https?:|<script|<image| style=| src=", page.response.text)
    ids = [element.get("id") for element in page.main.iter() if element.get("id")]
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#(\w+)', page.response.text)) <= set(ids)


def test_what_a_model_lacks_is_left_out_and_findings_are_shown(server):
    model = server.train(blobs(apart=0), gamma=1e4)
    page = Page(server, model)
    assert not {"hardest-pairs", "confusion", "weights"} & set(page.sections)
    findings = server.get(f"/models/{model['id']}/diagnostics")["findings"]
    assert findings
    for finding in findings:
        for part in ("message", "evidence", "advice"):
            assert with_titles(finding[part]).striptags() in page.text("findings")


def test_settings_and_bounds_are_named_in_plain_words(linear):
    _, page = linear
    assert Parameters.model_fields.keys() <= TITLES.keys()
    settings = {words(title): words(value) for title, value in page.sections["training"].find("dl")}
    assert {"Kernel": "linear", "Hard margin": "no", "Learner": "SVM"}.items() <= settings.items()
    assert not re.search("[a-z]_[a-z]", page.text("training") + page.text("bounds"))


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Train with tune=true.", "Train with “Search for the best settings” (tune=true)."),
        ("With min_recall=0.9 it", "With “Least recall” set to 0.9 (min_recall=0.9) it"),
        ("Raise time_limit.", "Raise “Time limit in seconds” (time_limit)."),
        ("Use fewer folds, or a=b.", None),
        ("The model's '<b>time_limit</b>' and \"it's tune=true\" & <i>", None),
    ],
)
def test_advice_names_an_option_by_its_title_and_leaves_other_text(message, shown):
    assert with_titles(message).striptags() == (shown or message)


def test_a_score_near_1_is_not_shown_as_perfect(server):
    X = np.r_[np.linspace(-3, -1, 99), 1.001, 1, np.linspace(1.5, 3, 99)]
    body = {"X": X[:, None].tolist(), "y": [0] * 100 + [1] * 100}
    model = server.train(body, kernel="linear", folds=2, tune=True, C_grid=[1], metric="auc")
    assert 0.9995 < model["scores"]["metrics"]["auc"] < 1
    page = Page(server, model)
    assert "AUC0.999" in page.text("thresholds")
    assert page.table("tuning") == [["AUC", "0.999"]]


def test_the_boundary_and_margins_are_drawn_in_the_users_units(server):
    X = [[price, height] for price in (900, 1000, 1200, 1300) for height in (1, 2)]
    body = {"X": X, "y": [0] * 4 + [1] * 4, "feature_names": ["price", "height"]}
    page = Page(server, server.train(body, kernel="linear", scale="standard", hard_margin=True, tol=1e-6))
    (svg,) = page.sections["picture"].iter("svg")
    values, positions = zip(*ticks(svg, "middle"), strict=True)
    curves = [path.get("d").split() for path in svg.iter("path") if path.get("stroke") == "currentColor"]
    drawn = [np.interp(np.array(d[1::3], float), positions, values) for d in curves if len(d) > 100]
    for line, price in zip(drawn, (1000, 1100, 1200), strict=True):
        assert line == pytest.approx(price, abs=0.1)
    assert [words(div) for div in page.sections["picture"].iterfind(".//div[@class='across']")] == ["price"]


def test_the_hardest_pair_leads(server):
    y = np.repeat(np.arange(6), 30)
    X = np.random.default_rng(0).normal(size=(180, 3)) + np.array([0, 20, 40, 60, 20.5, 62])[y, None]
    page = Page(server, server.train({"X": X.tolist(), "y": y.tolist()}, kernel="linear"))
    assert list(page.sections)[2] == "hardest-pairs"
    assert [row[0] for row in page.table("hardest-pairs")[:2]] == ["1 vs 4", "3 vs 5"]
    assert [words(h) for h in page.sections["margins"].iter("h3")][:2] == ["1 vs 4", "3 vs 5"]


@pytest.mark.parametrize("features", [2, 3])
def test_users_words_stay_text(server, features):
    labels = ["<script>alert(1)</script>", "_$\\nosuch{$ 数据 {{ 7*7 }}", "a" * 400 + '"><b>' + "z" * 400]
    names = ["</svg><img src=x>", "$x^$ & _名前", "w" * 200][:features]
    body = blobs(3, 60, features, apart=1)
    body |= {"y": [labels[at] for at in body["y"]], "feature_names": names, "class_weight": "balanced"}
    page = Page(server, server.train(body, kernel="linear", folds=2))
    assert not {"script", "img"} & {element.tag for element in page.main.iter()}
    for section in ("picture", "weights", "confusion", "hardest-pairs", "worst-rows"):
        shown = {name.get("title", name.text) for name in page.sections[section].iter("bdi")}
        assert set(labels) & shown
        assert shown <= {*labels, *names}
    assert all(label in page.text("picture") for label in labels[:2])
    assert names[0] in page.text("weights")


@pytest.mark.parametrize(
    "body",
    [
        LINE | {"kernel": "sigmoid"},
        {"X": [[0], [1]], "y": [False, True]},
        {"X": [[1, 1]] * 4, "y": [0, 1, 0, 1], "kernel": "linear"},
        {"X": [[1, 1, 1]] * 4, "y": ["", " ", "", " "]},
        {"X": [[0, 5, 1e60], [1e60, 5, 0], [2e60, 5, 0]], "y": [0, 1, 1], "scale": "standard"},
        blobs() | {"kernel": "poly", "degree": 7, "gamma": 1},
    ],
)
def test_degenerate_models_have_a_report(server, body):
    page = Page(server, server.train(body))
    assert len(list(page.sections["picture"].iter("svg"))) == 1
    assert not re.search(r"\b(nan|inf|None)\b", ElementTree.tostring(page.main, encoding="unicode"))


def test_dates_and_sparse_rows_are_drawn(server):
    records = [{"day": f"2024-03-{day:02}", "size": day % 7 + 0.5, "y": day > 14} for day in range(1, 29)]
    assert "2024-03-1" in Page(server, server.train({"records": records, "target": "y"})).text("picture")
    for last in (2, 900):
        lines = "".join(f"{at % 2} 1:{at % 2 + at / 50} {2 + at % (last - 1)}:{at}\n" for at in range(1, 40))
        page = Page(server, server.train_file(lines, format="libsvm"))
        assert ("projection" in page.text("picture")) == (last > 2)


@pytest.mark.parametrize(("classes", "rows"), [(2, 50_000), (256, 512)])
def test_a_large_model_has_a_small_report(server, classes, rows):
    page = Page(server, server.train(blobs(classes, rows, apart=4)))
    assert len(page.response.content) < 500_000


def test_a_large_confusion_matrix_keeps_the_confused_classes(server):
    y = np.arange(240) % 30
    X = 20 * np.minimum(y, 28)[:, None] + np.random.default_rng(0).normal(size=(240, 1))
    page = Page(server, server.train({"X": X.tolist(), "y": y.tolist()}, kernel="linear", folds=2))
    shown = [row[0] for row in page.table("confusion")]
    assert (len(shown), shown[-2:]) == (26, ["28", "29"])
    assert page.table("hardest-pairs")[0][0] == "28 vs 29"


def test_a_margin_that_is_out_of_view_is_said_to_be(server):
    page = Page(server, server.train(blobs(), kernel="linear", C=1e-5))
    assert "no line for f = −1 or 1" in page.text("picture")


def test_reports_asked_for_together_are_the_same(server, linear):
    model, page = linear
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: Page(server, model).response.text, range(3))) == {page.response.text}


def test_failures_are_problems(server):
    problem(server.http.get("/models/absent/report"), 404, "model_not_found")


def test_the_projection_is_the_principal_component_of_what_f_leaves():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 5)) * [9, 1, 4, 1, 1] + 1e6
    f = X[:, 0] - 1e6
    component = residual_component(Points(X, f, f > 0, f > 0))
    known = np.column_stack([np.ones(200), f])
    left, singular, _ = np.linalg.svd(X - known @ np.linalg.lstsq(known, X)[0])
    assert np.abs(component.scores) == pytest.approx(np.abs(left[:, 0] * singular[0]), abs=1e-6)
    assert component.share == pytest.approx(singular[0] ** 2 / 200 / X.var(axis=0).sum())
    assert component.leading == [2]


def test_rounding_never_claims_none_or_all():
    shares = [0, 1e-5, 0.1234, 0.99999, 1, 25.3]
    assert list(map(percent, shares)) == ["0%", "<0.1%", "12.3%", ">99.9%", "100%", "2,530%"]
    assert list(map(number, [-0.0, -0.12345, 999.7, 50_001, None])) == ["0", "−0.123", "1,000", "50,001", "–"]
