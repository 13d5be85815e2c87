"""date_parts: a date's weekday, month and hour."""

import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from svmd.app.data.columns.dates import TIME_OF_DAY, read_date
from svmd.app.data.features.date_parts import split_dates
from svmd.app.data.tables.table import Table
from svmd.solver.matrices import dense
from tests.app.data.features.building import fit, messages, table
from tests.support.archives import closed, opened
from tests.support.exchanging import ask_everything, export, imported, try_import
from tests.support.live import problem
from tests.support.onnx_graphs import feed_of, load, run

START = datetime.fromisoformat("2024-01-01")
MOMENTS = [START + timedelta(minutes=int(at)) for at in np.random.default_rng(0).integers(0, 525_000, 300)]
# In UTC, many of these fall on another day.
VISITS = [
    {"when": f"{moment.isoformat()}{['+13:00', '-11:00', ''][row % 3]}", "weekend": moment.weekday() > 4}
    for row, moment in enumerate(MOMENTS)
]
VISITED = {"records": VISITS, "target": "weekend", "kernel": "linear"}


def any_moments(n):
    """Of any year, at the very start or end of an hour. Far from 1970, days cannot hold microseconds."""
    random = np.random.default_rng(1)
    far = [START.replace(year=1001) + timedelta(hours=int(at)) for at in random.integers(0, 78_000_000, n)]
    near = [START + timedelta(hours=int(at)) for at in random.integers(-700_000, 200_000, n)]
    leaps = [START.replace(year, 3, 1) for year in (1600, 1900, 2000, 2023, 2024, 2100)]
    ends = [each - timedelta(milliseconds=1) for each in far + leaps]
    return far + near + leaps + ends + [each - timedelta(microseconds=1) for each in near]


def dated(cells, weights=None, **columns):
    days = [cell and read_date(cell).value for cell in cells]
    plain = table(weights, when=("date", days), **columns)
    first, *rest = plain.rows
    spec = replace(first.spec, date_parts=True, unit=read_date(cells[0]).unit)
    return replace(plain, rows=[replace(first, spec=spec), *rest])


def parts_set(preparation, X):
    names = np.array([name.removeprefix("when:") for name in preparation.features])
    return [names[1:][row[1:] > 0].tolist() for row in dense(X)]


def test_the_parts_are_those_of_the_calendar():
    moments = any_moments(500)
    found = split_dates(np.array([read_date(moment.isoformat()).value for moment in moments]))
    expected = [[moment.weekday(), moment.month - 1, moment.hour] for moment in moments]
    assert np.column_stack(list(found.values())).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "features"),
    [
        (["2024-01-06", "2024-01-08"], ["weekday=Monday", "weekday=Saturday"]),
        (["2024-01-01", "2024-02-05"], ["month=January", "month=February"]),
        (["2024-01-01 09:10", "2024-01-08 17:00"], ["hour=9", "hour=17"]),
        (["9:10", "5 pm"], ["hour=9", "hour=17"]),
        (["9:10", "41:00"], []),  # durations
        (["2024-01-01 09:10", "2024-01-01 09:20"], []),
    ],
)
def test_only_parts_that_vary_are_features(cells, features):
    examples = dated([*cells, None, "2024-07-04 03:00"], np.array([1.0, 1, 1, 0]))
    preparation = fit(examples)
    assert (examples.rows[0].spec.unit == TIME_OF_DAY) == (cells[0] == "9:10")
    assert preparation.features == ["when", *(f"when:{name}" for name in features)]
    assert ("no_date_parts" in messages(preparation.training_warnings(examples))) == (not features)
    assert dense(preparation.transform(examples)).shape == (4, 1 + len(features))


def test_a_gap_or_an_unseen_part_sets_no_indicator():
    others = {"town": ("categorical", ["Oslo", "Lima"]), "note": ("text", ["late", "fine"])}
    preparation = fit(dated(["2024-01-06", "2024-02-05"], **others))
    rows = [{"when": cell, "town": "Oslo", "note": "late"} for cell in ("2024-02-03", None, "2024-07-01")]
    X, warnings = preparation.from_records(rows)
    assert parts_set(preparation, X) == [
        ["town=Oslo", "weekday=Saturday", "month=February", "note:late"],
        ["town=Oslo", "note:late"],
        ["town=Oslo", "weekday=Monday", "note:late"],
    ]
    assert X.has_canonical_format
    assert "'when' has the month July (1 of 3 rows, first row 2)" in messages(warnings)["unseen_date_part"]
    assert preparation.to_record(dense(X)[0]) == rows[0]


def test_the_clock_is_read_as_written():
    preparation = fit(dated([moment.isoformat() for moment in MOMENTS]))
    clocks = ["T23:30:00-08:00", " 23:30:00.5+05:30", " 11:30 PM PST", "T23:30:00Z", " 23:30"]
    cells = [f"2024-03-31{clock}" for clock in clocks] + ["Sun, 31 Mar 2024 23:30:00 -0800"]
    for X, _ in (
        preparation.from_records([{"when": cell} for cell in cells]),
        preparation.from_table(Table(pl.DataFrame({"when": cells}), typed=False)),
    ):
        assert parts_set(preparation, X) == [["weekday=Sunday", "month=March", "hour=23"]] * len(cells)


@pytest.fixture(scope="module")
def weekends(server):
    return server.train(VISITED, date_parts=True, folds=3)


def test_a_linear_model_learns_weekends_on_request(server, weekends):
    plain = server.train(VISITED, folds=3)
    assert plain["validation"]["accuracy"] < 0.8 < weekends["validation"]["accuracy"] == 1
    for model, asked, number in ((plain, False, 1), (weekends, True, 2)):
        assert (model["parameters"]["date_parts"], model["parameters"]["ngrams"]) == (asked, None)
        assert opened(export(server, model))["model.json"]["format"] == number


@pytest.mark.parametrize(
    "options", [{}, {"kernel": "rbf", "C": 10}, {"kernel": "rbf", "algorithm": "adaboost"}]
)
def test_a_date_has_one_contribution_and_moves_to_the_nearest_other_day(server, weekends, options):
    model = server.train(VISITED | options, date_parts=True) if options else weekends
    cells = ["2024-06-14T23:30:00-08:00", "2024-06-16 10:00", "2025-01-14 08:00", None]
    body = {"records": [{"when": cell} for cell in cells]}
    explanations = server.http.post(f"/models/{model['id']}/explain", json=body).json()["explanations"]
    for each in explanations:
        (share,), flip = each["contributions"], each["flip"]
        assert each["baseline"] + share["contribution"] == pytest.approx(each["decision_value"])
        is_weekend = datetime.fromisoformat(flip["record"]["when"]).weekday() > 4
        assert is_weekend == flip["prediction"] != each["prediction"]
    changes = [each["flip"]["changes"][0] for each in explanations[:3]]
    assert [change["by"] for change in changes] == [1, 1, -2]
    assert changes[0]["after"] == "2024-06-15T23:30:00"


def test_the_parts_survive_export_and_are_checked_on_import(server, weekends):
    rows, file = {"records": VISITS[:9]}, export(server, weekends)
    own, copied = (ask_everything(server, each, rows, {}) for each in (weekends, imported(server, file)))
    assert copied["predict"].json()["decision_values"] == own["predict"].json()["decision_values"]
    assert "when:weekday=Saturday" in own["report"].text
    assert server.get(f"/models/{weekends['id']}/inputs")["items"][0]["kind"] == "date"
    for damage in ({}, {"when": {"weekday": [0, 7]}}, {"when": {"hour": [1, 1]}}, {"when": {"year": [0, 1]}}):
        tree = opened(file)
        tree["preparation.npz"]["manifest.json"]["facts"]["date_parts"] = damage
        assert "preparation" in try_import(server, closed(tree)).json()["detail"]


def test_onnx_gives_the_same_parts(server):
    random = np.random.default_rng(0)
    records = [visit | {"at": f"{random.integers(24)}:15", "y": random.normal()} for visit in VISITS]
    body = {"records": records, "target": "y", "ignore": ["weekend"], "task": "regression"}
    model = server.train(body, date_parts=True, kernel="linear")
    cells = [moment.isoformat() + "+05:30" * (moment.day % 2) for moment in any_moments(200)]
    rows = [
        {"when": cell, "at": f"{row % 24}:00-03:00"} for row, cell in enumerate([*cells, None, "2024-02-29"])
    ]
    session = load(server, model)
    found = run(session, feed_of(session, rows))["predictions"]
    np.testing.assert_allclose(found, server.predict_records(model["id"], rows)["predictions"], atol=1e-8)


def parquet_visits(zone_name, zone):
    moments = [moment.replace(tzinfo=zone).astimezone(UTC) for moment in MOMENTS]
    when = pa.array(moments, pa.timestamp("us", "UTC")).cast(pa.timestamp("us", zone_name))
    weekend = [visit["weekend"] for visit in VISITS]
    parquet.write_table(pa.table({"when": when, "weekend": weekend}), file := io.BytesIO())
    return file.getvalue()


def test_typed_files_give_the_clock_of_their_zone(server, weekends):
    header = '@relation r\n@attribute when date "dd/MM/yyyy HH.mm Z"\n@attribute weekend {no,yes}\n@data\n'
    files = [
        parquet_visits("America/Los_Angeles", ZoneInfo("America/Los_Angeles")),
        parquet_visits("-09:30", timezone(-timedelta(hours=9.5))),
        header
        + "".join(f'"{at:%d/%m/%Y %H.%M} +1200",{["no", "yes"][at.weekday() > 4]}\n' for at in MOMENTS),
    ]
    expected = [str(visit["weekend"]).lower() for visit in VISITS]
    for file in files:
        assert [row["prediction"] for row in server.predict_file(weekends["id"], file)] == expected
    stored = {"dataset_id": server.upload("/datasets/file", files[1]).json()["id"], "target": "weekend"}
    assert server.train(stored, kernel="linear", date_parts=True)["data_hash"] == weekends["data_hash"]
    refused = server.upload("/predict/file", parquet_visits("Mars/Olympus", UTC), model_id=weekends["id"])
    assert "unknown time zone 'Mars/Olympus'" in problem(refused, 422, "invalid_value")["detail"]
