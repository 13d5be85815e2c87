"""A table as wide as the default limit allows."""

from benchmarks.wide_tables import records_of, wide_columns, written
from svmd.app.settings import Settings
from tests.support.live import problem

LIMIT = Settings.model_fields["max_columns"].default


def test_the_widest_table_trains_and_predicts_and_a_wider_one_is_refused(launch):
    server, columns = launch().ready(), wide_columns(LIMIT, n_rows=6)
    model = server.train_file(written(columns, "csv"), target="label", kernel="linear")
    assert len(model["features"]) == 99_999
    assert server.predict_records(model["id"], records_of(columns)[:2])["predictions"] == ["healthy", "ill"]
    assert len(server.http.get("/models?brief=true").content) < 5000

    wider = written(columns | {"extra": columns["gene0"]}, "csv")
    problem(server.upload("/train/file", wider, target="label"), 422, "too_many_columns")
