import json
import subprocess
import sys

import pytest

from tests.support.live import LINE, Worker, eventually, problem

PLANTED = "qzplanted"
TABLE = f"{PLANTED}_x,{PLANTED}_kind,{PLANTED}_y\n" + "".join(
    f"{7654321.25 + row},{PLANTED}_{row % 3},{PLANTED}_{'ab'[row > 9]}\n" for row in range(20)
)


def lines(node, **wanted):
    parsed = [json.loads(line) for line in node.log().splitlines()]
    assert all({"time", "level", "logger", "message"} <= set(line) for line in parsed)
    return [line for line in parsed if wanted.items() <= line.items()]


def line_of(server, response):
    """Waits for the request's log line, which is written after the reply is sent."""
    request_id = response.headers["x-request-id"]
    (line,) = eventually(lambda: lines(server, request_id=request_id, message="Request"))
    return line


def test_each_request_has_an_id_and_a_line(server):
    answered = line_of(server, server.http.get("/models"))
    assert {"level": "info", "method": "GET", "route": "/models", "status": 200}.items() <= answered.items()
    missing = line_of(server, server.http.get("/models/absent"))
    assert (missing["route"], missing["code"]) == ("/models/{model_id}", "model_not_found")
    refused = line_of(server, server.http.get("/models", headers={"Host": "other.example"}))
    assert (refused["route"], refused["status"], refused["code"]) == ("none", 403, "foreign_host")


@pytest.mark.parametrize(("sent", "kept"), [("proxy-7.a_b", True), ('a", "b', False), ("x" * 129, False)])
def test_the_callers_id_is_kept_if_it_is_plain(server, sent, kept):
    response = server.http.get("/health/live", headers={"X-Request-ID": sent})
    assert (line_of(server, response)["request_id"] == sent) == kept


def test_the_level_leaves_out_requests_that_went_well(launch):
    server = launch(workers=0, log_level="warning").ready()
    server.get("/models")
    server.sql("ALTER TABLE datasets RENAME TO gone")
    assert line_of(server, server.http.get("/datasets"))["level"] == "error"
    assert len(lines(server, message="Request")) == 1


def refuse_rows(node, table):
    """Makes inserts fail with an error that quotes the data. Postgres quotes the whole row by itself."""
    if node.database_url.startswith("sqlite"):
        node.sql(
            f"CREATE TRIGGER no_{table} BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, '{PLANTED}'); END"
        )
    else:
        node.sql(f"ALTER TABLE {table} ADD CHECK (false) NOT VALID")


@pytest.mark.also_on_postgres
def test_the_log_follows_a_job_and_holds_none_of_its_data(launch):
    api, worker = launch(workers=0, log_level="debug", api_keys=PLANTED), launch(Worker, log_level="debug")
    api.ready().http.headers.update({"Authorization": f"Bearer {PLANTED}", "User-Agent": PLANTED})
    form = {"filename": f"{PLANTED}.csv", "target": f"{PLANTED}_y"}
    trained = api.upload("/train/file?wait=100", TABLE, name=PLANTED, **form)
    assert api.predict_file(PLANTED, TABLE)[0]["prediction"] == f"{PLANTED}_a"
    assert lines(api, request_id=trained.headers["x-request-id"], job_id=trained.json()["id"])
    eventually(lambda: lines(worker, job_id=trained.json()["id"], status="succeeded"))

    for path in (
        f"/{PLANTED}",
        f"/models/{PLANTED}/report",
        f"/jobs/{PLANTED}",
        f"/models?{PLANTED}={PLANTED}",
    ):
        api.http.get(path)
    api.http.post("/train", json=LINE | {"X": [[PLANTED]]})
    api.http.post("/train/file", content=PLANTED, headers={"Content-Type": "multipart/form-data; boundary=b"})
    api.http.get("/models", headers={"Authorization": f"Bearer {PLANTED}_wrong"})
    inseparable = {"X": [[7654321.25]] * 2, "y": [f"{PLANTED}_a", f"{PLANTED}_b"], "hard_margin": True}
    failed = problem(api.http.post("/train?wait=100", json=inseparable), 422, "not_separable")
    eventually(lambda: lines(worker, job_id=failed["job_id"], status="failed", code="not_separable"))

    refuse_rows(api, "datasets")
    crashed = api.upload("/datasets/file", TABLE, name=PLANTED)
    problem(crashed, 500, "internal_error")
    request_id = crashed.headers["x-request-id"]
    (crash,) = eventually(lambda: [each for each in lines(api, request_id=request_id) if "exception" in each])
    assert "datasets/store.py" in crash["exception"]
    assert "IntegrityError" in crash["exception"]

    refuse_rows(api, "models")
    job = problem(api.upload("/train/file?wait=100", TABLE, name=PLANTED, **form), 500, "internal_error")
    tracebacks = "".join(each.get("exception", "") for each in lines(worker, job_id=job["job_id"]))
    assert "models/store.py" in tracebacks

    for node in (api, worker):
        node.process.terminate()
        node.process.wait()
        assert lines(node)
        assert PLANTED not in node.log()
        assert "7654321" not in node.log()


LEAKS = """
import asyncio, logging, sqlite3, sys, threading, warnings
from svmd.app.logs.capture import capture_logs

capture_logs("debug")
data = sys.argv[1]

def fail(*_):
    try:
        {}[data]
    except KeyError:
        raise ExceptionGroup(data, [ValueError(data), FileNotFoundError(2, "No such file", data)])

class Finalised:
    __del__ = fail

async def callback():
    asyncio.get_running_loop().call_soon(fail, data)
    await asyncio.sleep(0)

warnings.warn(data)
logging.getLogger("library").warning(f"Cannot read {data}")
logging.getLogger("svmd").error("%s; %s", ValueError(data), sqlite3.OperationalError("database is locked"))
logging.getLogger("svmd").error("%d", data)
thread = threading.Thread(target=fail)
thread.start()
thread.join()
Finalised()
asyncio.run(callback())
fail()
"""


def test_no_way_of_printing_an_error_shows_its_data():
    log = subprocess.run([sys.executable, "-c", LEAKS, PLANTED], capture_output=True, text=True).stderr
    assert PLANTED not in log
    warning, library, own, malformed, *crashes = map(json.loads, log.splitlines())
    assert warning["message"].startswith("UserWarning at")
    assert library["logger"] == "library"
    assert own["message"] == "ValueError; sqlite3.OperationalError: database is locked"
    assert malformed["exception"].endswith("TypeError")
    assert len(crashes) == 4
    for crash in crashes:
        assert all(
            text in crash["exception"] for text in ("Traceback", "in fail", "KeyError", "No such file")
        )
