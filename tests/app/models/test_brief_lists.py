"""`brief=true` leaves the detail of each column out of a list, and changes nothing else."""

import json
import sqlite3
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import column, literal, table
from sqlalchemy.types import NullType

from benchmarks.wide_tables import wide_columns, written
from svmd.app.db.database import connect
from tests.releases.write import RELEASES


def emptied(item):
    return item | {key: [] for key in ("features", "columns") if item.get(key)}


def test_a_brief_list_lacks_only_the_detail_of_columns(server):
    columns = wide_columns(41) | {f"price{at}": [f"${row % 7}" for row in range(30)] for at in range(25)}
    dataset = server.upload("/datasets/file", written(columns, "csv")).json()
    model = server.train({"dataset_id": dataset["id"], "target": "label"}, name="brief")
    assert (len(model["features"]), len(dataset["columns"])) == (65, 66)

    def listed(route, **query):
        return [server.get(route, limit=1, **query, **brief)["items"][0] for brief in ({}, {"brief": True})]

    job, brief_job = listed("/jobs", model_id=model["id"])
    for full, brief in (
        listed("/datasets"),
        listed("/models", name="brief"),
        (job["model"], brief_job["model"]),
    ):
        assert (len(full["columns"]), len(full["warnings"]) >= 25) == (66, True)
        assert brief == emptied(full) | {"warnings": full["warnings"][:20]}
    assert brief_job == job | {"model": brief_job["model"]}


@pytest.mark.also_on_postgres
def test_what_the_first_release_stored_gets_a_brief_form(database_url, launch):
    engine, stored = connect(database_url), {}
    with engine.begin() as connection, closing(sqlite3.connect(":memory:")) as release:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "svmd.migrations:.")
        command.upgrade(config, "0001")
        release.deserialize((min(RELEASES) / "svmd.sqlite").read_bytes())
        release.row_factory = sqlite3.Row
        for name in ("models", "datasets", "aliases"):
            rows = stored[name] = list(map(dict, release.execute(f"SELECT * FROM {name}")))
            for row in rows:
                values = {key: literal(value, NullType()) for key, value in row.items()}
                connection.execute(table(name, *map(column, row)).insert().values(values))
    engine.dispose()

    server = launch().ready()
    for name in ("models", "datasets"):
        full = server.get(f"/{name}")["items"]
        summaries = {row["id"]: json.loads(row["summary"]) for row in stored[name]}
        added = {"value": None} if name == "models" else {}
        assert {item["id"]: item["columns"] for item in full} == {
            key: summary["columns"] and [each | added for each in summary["columns"]]
            for key, summary in summaries.items()
        }
        server.sql(f"UPDATE {name} SET summary = 'a brief list does not read this'")
        assert server.get(f"/{name}", brief=True)["items"] == list(map(emptied, full))
    assert server.get("/models", name="table", brief=True)["items"][-1]["aliases"] == ["production"]
