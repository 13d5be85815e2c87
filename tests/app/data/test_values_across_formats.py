"""Through the service: a value means the same in JSON, CSV and xlsx, in training and in prediction."""

import csv
import io
import json
from datetime import date, timedelta

import openpyxl
import pytest

from tests.support.live import problem

FORMATS = ("json", "csv", "xlsx")
DATES = [date(2024, 2, 1), date(2024, 3, 25), date(2024, 1, 2)]


def send(server, route, form, records, **fields):
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    if form == "json":
        plain = json.loads(json.dumps(records, default=str))
        return server.http.post(route, json={"records": plain} | fields)
    if form == "csv":
        csv.writer(file := io.StringIO()).writerows(rows)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(file := io.BytesIO())
    return server.upload(f"{route}/file", file.getvalue(), f"rows.{form}", **fields)


def try_training(server, form, cells, labels="aabab"):
    records = [{"x": cells[at % len(cells)], "z": at % 7, "y": labels[at % len(labels)]} for at in range(24)]
    return send(server, "/train", form, records, target="y")


def train(server, *arguments):
    response = try_training(server, *arguments)
    assert response.status_code == 200, response.text
    return response.json()["model"]


def try_predicting(server, form, model, cell, **options):
    return send(server, "/predict", form, [{"x": cell, "z": 1}], model_id=model["id"], **options)


def decide(server, form, model, cell, **options):
    response = try_predicting(server, form, model, cell, **options)
    assert response.status_code == 200, response.text
    if form == "json":
        return response.json()["decision_values"][0]
    return float(next(csv.DictReader(io.StringIO(response.text)))["decision_value"])


@pytest.mark.parametrize(
    ("clean", "written", "spellings"),
    [
        ([True, False], ["TRUE", "no", 1, False], ["true", 1, "Yes", "WAHR", "t"]),
        (["Y", "N"], ["y", "N "], [True, "yes"]),
        ([1, 0, 0], [1, 0, 0, True, 0, 0], [True, "yes"]),
        (["02134", "10001", "00501"], ["02134\0", "10001", "00501"], [2134]),
        ([12, 0, 1234.5], ["12,- €", "- €", "1.234,50 €"], ["12,-", "EUR 12"]),
        ([0.12, 0.3, 0.045], ["12%", "30%", "4.5%"], ["12 %"]),
        (DATES, [45323, "25/03/2024", "2 Jan 2024"], [45323, 20240201, "Feb 1, 2024"]),
        ([timedelta(hours=30), timedelta(hours=7)], ["30:00:00", "7:00"], ["30:00:00"]),
    ],
    ids=["booleans", "letters", "ones", "codes", "money", "percent", "dates", "durations"],
)
def test_any_format_and_spelling_gives_one_decision(server, clean, written, spellings):
    models = [train(server, form, clean) for form in FORMATS] + [train(server, "csv", written)]
    expected = pytest.approx(decide(server, "json", models[0], clean[0]))
    assert decide(server, "json", models[0], clean[1]) != expected
    for form in FORMATS:
        assert [decide(server, form, model, clean[0]) for model in models] == [expected] * len(models), form
        for cell in spellings:
            assert decide(server, form, models[1], cell) == expected, (form, cell)


def test_a_day_number_is_read_with_a_warning(server):
    (warning,) = try_predicting(server, "json", train(server, "csv", DATES), 45323.5).json()["warnings"]
    assert warning["code"] == "ambiguous_value"
    assert "2024-02-01" in warning["message"]


def test_true_is_no_measurement(server):
    problem(try_predicting(server, "json", train(server, "csv", [0, 1, 2]), True), 422, "invalid_value")


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("cells", "cell", "meant"),
    [
        (["25/03/2024", "02/01/2024"], "01/02/2024", date(2024, 2, 1)),
        (["03/25/2024", "02/01/2024"], "01/02/2024", date(2024, 1, 2)),
        (["1,5", "0,25"], "1,234", 1.234),
        (["1,500.5", "0.25"], "1,234", 1234),
    ],
)
def test_one_ambiguous_row_is_read_as_in_training(server, form, cells, cell, meant):
    model = train(server, "csv", cells)
    assert decide(server, form, model, cell) == pytest.approx(decide(server, "json", model, meant))


@pytest.mark.parametrize("form", FORMATS)
def test_what_training_did_not_settle_is_refused_with_a_remedy_for_every_source(server, form):
    model = train(server, "csv", DATES)
    refusals = (
        try_predicting(server, form, model, "01/02/2024"),
        try_training(server, form, ["01/02/2024", "03/04/2024"]),
    )
    for response in refusals:
        detail = problem(response, 422, "ambiguous_value")["detail"]
        assert "set date_order to 'dmy' or 'mdy' when you upload a file, or write it as YYYY-MM-DD" in detail
    if form != "json":
        settled = decide(server, form, model, "01/02/2024", date_order="dmy")
        assert settled == pytest.approx(decide(server, "json", model, DATES[0]))


@pytest.mark.parametrize("other", ["café.", "cafe\u0301", "café\u200b", "ｃａｆé"])
def test_spellings_of_a_label_are_one_class(server, other):
    model = train(server, "csv", [1, 2, 3], ["café", "tea", "café", other, "tea"])
    assert model["classes"] == ["café", "tea"]
    assert "labels_merged" in [warning["code"] for warning in model["warnings"]]
