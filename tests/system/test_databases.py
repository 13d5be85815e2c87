"""svmd behaves the same on SQLite and Postgres, where their defaults differ."""

import math
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic import command
from sqlalchemy import inspect, make_url, select

from svmd.app.db.database import connect, new_id, now
from svmd.app.db.migrate import migrate
from svmd.app.jobs import store
from svmd.app.jobs.schemas import Subject
from svmd.app.settings import Settings
from tests.support.live import LINE, SVMD, Server, Worker, environment, problem
from tests.support.postgres import Postgres, free_port, on_both_databases

ODD = ["a\x00b", "'; DROP TABLE models; --", "%s %(x)s :x $1 \\u0000 \\", "İß😀\u202e"]


def run_migrate(folder, url, **variables):
    env = environment(folder, database_url=url) | variables
    return subprocess.run([SVMD, "migrate"], env=env, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def engine(database_url):
    engine = connect(database_url)
    yield engine
    engine.dispose()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def either(request, tmp_path_factory):
    on_sqlite = request.param == "sqlite"
    settings = {} if on_sqlite else {"database_url": request.getfixturevalue("postgres").new_tenant()}
    with closing(Server(tmp_path_factory.mktemp("either"), **settings)) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


@on_both_databases
def test_a_migration_that_is_interrupted_leaves_nothing(engine, monkeypatch):
    def interrupted(*arguments, upgrade=command.upgrade):
        upgrade(*arguments)
        raise InterruptedError

    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", interrupted)
        with pytest.raises(InterruptedError):
            migrate(engine)
    assert inspect(engine).get_table_names() == []
    migrate(engine)
    assert "models" in inspect(engine).get_table_names()


@on_both_databases
def test_commands_that_migrate_together_all_succeed(tmp_path, database_url, engine):
    def run(_):
        return run_migrate(tmp_path, database_url)

    with ThreadPoolExecutor(3) as threads:
        assert [(result.returncode, result.stderr) for result in threads.map(run, range(3))] == [(0, "")] * 3
    with engine.begin() as connection:
        assert connection.exec_driver_sql("SELECT revision FROM catalogue").all() == [(0,)]
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "a newer svmd" in run(0).stderr


@on_both_databases
@pytest.mark.parametrize("revision", ["ae1027a6acf", "0001"])
def test_another_programs_database_is_refused_and_left_alone(tmp_path, database_url, engine, revision):
    with engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE TABLE alembic_version AS SELECT '{revision}' AS version_num")
    result = run_migrate(tmp_path, database_url)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "another program" in line, "newer" in line) == (1, True, False)
    assert inspect(engine).get_table_names() == ["alembic_version"]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf8_is_refused_unless_it_is_in_use(postgres, launch, monkeypatch, encoding):
    url = postgres.new_database(options=f"ENCODING '{encoding}' TEMPLATE template0")
    server = launch(database_url=url)
    assert server.process.wait(60) == 1
    (line,) = server.log().splitlines()
    assert f"its encoding is {encoding}, and svmd needs UTF8" in line

    monkeypatch.setattr("svmd.app.db.migrate._check_encoding", lambda _: None)  # as in 0.1.0
    migrate(engine := connect(url))
    engine.dispose()
    assert "svmd needs UTF8" in launch(workers=0, database_url=url).ready().log()


def test_a_url_with_several_hosts_uses_one_that_answers(postgres, launch):
    url = postgres.new_database().replace("@", f"@127.0.0.1:{free_port()},")
    server = launch(database_url=f"{url}?target_session_attrs=read-write").ready()
    assert server.train()["converged"]
    assert str(postgres.port) in server.log()
    assert postgres.password not in server.log()


@pytest.mark.parametrize(
    ("hosts", "query"),
    [
        ("a:1,b:2", {"host": "a,b", "port": "1,2"}),
        ("a,b:2", {"host": "a,b", "port": "5432,2"}),
        ("a,b", {"host": "a,b"}),
        ("[::1]:1,%2Frun%2Fpg:2", {"host": "::1,/run/pg", "port": "1,2"}),
        ("a:1", {}),
    ],
)
def test_libpqs_list_of_hosts_is_read(hosts, query):
    url = make_url(Settings(database_url=f"postgresql://me:s,t/u@{hosts}/svmd?sslmode=require").database_url)
    assert (url.password, url.database, url.query) == ("s,t/u", "svmd", query | {"sslmode": "require"})


def test_a_tilde_means_the_home_folder_unless_a_database_is_already_under_that_name(tmp_path):
    home = tmp_path / "home"
    assert run_migrate(tmp_path, "sqlite:///~/x.db", HOME=str(home)).returncode == 0
    assert not (tmp_path / "~").exists()
    assert (home / "x.db").exists()
    home.rename(tmp_path / "~")  # where 0.1.0 put it
    assert run_migrate(tmp_path, "sqlite:///~/x.db", HOME=str(home)).returncode == 0
    assert not home.exists()


@on_both_databases
def test_json_and_times_come_back_as_they_went_in(engine):
    value = {"z": [*ODD, "\ud800"], "a\x00": [2**64 + 1, -(2**63), 1.0, 5e-324, math.inf]}
    moment = datetime(2031, 3, 30, 2, 30, 0, 999_999, timezone(timedelta(hours=-7)))
    migrate(engine)
    with engine.begin() as connection:
        store.add(connection, new_id(connection), Subject("train"))
        connection.execute(store.jobs.update().values(comparison=value, finished_at=moment))
        row = connection.execute(select(store.jobs)).one()
        assert row.created_at <= now(connection)
    assert repr(row.comparison) == repr(value)
    assert (row.finished_at, row.finished_at.tzinfo) == (moment, UTC)


@pytest.mark.parametrize("labels", [ODD, [-(2**63), 2**53 + 1, 2**63 - 2, 2**63 - 1]])
def test_odd_labels_and_column_names_are_kept(either, labels):
    records = [{ODD[0]: n, ODD[2]: ODD[n], "y": label} for n, label in enumerate(labels)] * 3
    dataset = either.http.post("/datasets", json={"records": records, "name": "".join(ODD[1:])}).json()
    assert either.get(f"/datasets/{dataset['id']}") == dataset
    assert dataset["name"] == "".join(ODD[1:])
    model = either.train({"dataset_id": dataset["id"], "target": "y", "C": 100})
    assert either.get(f"/models/{model['id']}") == model
    assert either.predict_records(model["id"], records[:4])["predictions"] == labels


@pytest.mark.parametrize("text", ["a%00b", "%00", "%27%25s%5C", "%F0%9F%98%80", "%ED%A0%80", "0" * 300])
def test_odd_text_finds_nothing(either, text):
    for noun in ("job", "model", "dataset"):
        problem(either.http.get(f"/{noun}s/{text}"), 404, f"{noun}_not_found")
    problem(either.http.post(f"/jobs/{text}/cancel"), 404, "job_not_found")
    assert either.http.get(f"/models?name={text}").json() == {"items": [], "total": 0}


def test_lists_are_newest_first_and_versions_count_past_nine(either):
    jobs = [either.submit(LINE | {"name": "many"}) for _ in range(11)]
    assert [either.get(f"/jobs/{job}", wait=60)["model"]["version"] for job in jobs] == list(range(1, 12))
    assert [job["id"] for job in either.get("/jobs", limit=11)["items"]] == jobs[::-1]
    page = either.get("/models", name="many", limit=3, offset=1)
    assert [model["version"] for model in page["items"]] == [10, 9, 8]
    assert either.get("/models", offset=2**31 - 1)["items"] == []
    assert either.http.delete("/models/many@11").status_code == 200
    assert either.get("/models/many")["version"] == 10
    assert either.get("/models", name="MANY")["total"] == 0
    problem(either.http.get("/models/many@999999999"), 404, "model_not_found")


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_every_usual_scheme_means_psycopg(scheme):
    settings = Settings(database_url=f"{scheme}://me:s3%40cret@db/svmd?sslmode=require")
    assert settings.database_url == "postgresql+psycopg://me:s3%40cret@db/svmd?sslmode=require"
    assert "cret" not in repr(settings) + settings.database_label


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("postgres://me:hunter2@127.0.0.1:{port}/svmd", "Connection refused"),
        ("postgres://127.0.0.1:{port}/svmd?password=hunter2", "Connection refused"),
        ("postgres://me:hunter2@127.0.0.1:{port}/svmd?colour=red", "invalid connection option"),
        ("postgres://me:a@hunter2@127.0.0.1:{port}/svmd", "%40"),
        ("postgres://me:hunter2@127.0.0.1:{port},127.0.0.1:{port}/svmd", "Connection refused"),
        ("postgres://me:hunter2@127.0.0.1:{port},127.0.0.1:x/svmd", "must look like"),
        ("postgres://me:hunter2/svmd", "must look like"),
        ("mysql://me:hunter2@127.0.0.1:{port}/svmd", "must look like"),
    ],
)
def test_a_url_that_cannot_be_used_gets_one_line_without_its_password(tmp_path, url, text):
    result = run_migrate(tmp_path, url.format(port=free_port()))
    (line,) = result.stderr.splitlines()
    assert (result.returncode, text in line, "hunter2" in line) == (1, True, False), line


@pytest.mark.usefixtures("postgres_binaries")
def test_the_password_is_in_no_log_or_reply(launch):
    secret = secrets.token_hex(8)
    with closing(Postgres(password=f"@/%:{secret}")) as cluster:
        settings = {"database_url": cluster.new_database(), "log_level": "debug"}
        api, worker = launch(workers=0, **settings), launch(Worker, **settings)
        api.ready().train()
        cluster.stop()
        refusal = problem(api.http.get("/models"), 503, "database_unavailable")
        cluster.start()
        api.train()
        assert secret not in api.log() + worker.log() + str(refusal)
