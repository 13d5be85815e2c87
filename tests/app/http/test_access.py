import http.client
import re
import socket
from contextlib import closing

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from pydantic import ValidationError

from svmd.app.http.access.listening import check_listening
from svmd.app.main import create_app
from svmd.app.settings import Settings
from tests.support.live import LINE, Node, Server, problem

KEY, SECOND_KEY, PREDICT_KEY = "full-0123456789abcdef", "next/0123456789abcde+=", "predict-0123456789ab"
PAGE = "https://app.example"
# Written out again, so that opening a route takes a change here too.
OPEN = {"/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready", "/docs", "/openapi.json"}
OPEN |= {"/", "/console/{file:path}"}
PREDICTING = {"/predict", "/predict/file", "/v2"} | {
    f"/v2/models/{{name}}{version}{ending}"
    for version in ("", "/versions/{version}")
    for ending in ("", "/infer", "/ready", "/config")
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    settings = {"api_keys": f"{KEY}, {SECOND_KEY}", "predict_keys": PREDICT_KEY, "cors_origins": PAGE}
    with closing(Server(tmp_path_factory.mktemp("keyed"), log_level="debug", **settings)) as server:
        yield server.ready()
        assert not re.search("Traceback|0123456789ab", server.log())


def every_route():
    """From the router, which also has those that the OpenAPI document leaves out."""
    routes = iter_route_contexts(create_app(Settings(), None, None).routes)
    found = sorted((method, route.path) for route in routes for method in route.methods or ())
    assert ("POST", "/train") in found
    return found


def test_every_route_asks_for_the_key_that_it_should(keyed):
    routes = every_route()
    assert {path for _, path in routes} >= {*keyed.get("/openapi.json")["paths"], *OPEN, "/metrics"}
    for method, template in routes:
        path = re.sub(r"{.*?}", "absent", template)
        nobody, stranger, predictor, owner = (
            keyed.http.request(method, path, headers=headers).status_code
            for headers in ({}, bearer("0123456789ab"), bearer(PREDICT_KEY), bearer(KEY))
        )
        assert owner not in (401, 403, 500), template
        assert nobody == stranger == (owner if template in OPEN else 401), template
        assert predictor == (owner if template in OPEN | PREDICTING else 403), template


@pytest.mark.parametrize(
    "route",
    [
        "GET /not-written-yet",
        "POST /health/live",
        "GET /health/live/more",
        "GET /health/live%0A",
        "GET /health/%2e%2e/models",
        "GET /models?next=/docs",
        "GET /models/docs",
        "OPTIONS /models",
    ],
)
def test_what_is_not_listed_is_closed(keyed, route):
    problem(keyed.http.request(*route.split()), 401, "missing_key")


def test_an_open_folder_leads_nowhere_else(keyed):
    assert keyed.http.get("/static-offline-docs/swagger-ui.css").status_code == 200
    problem(keyed.http.get("/static-offline-docs/%2e%2e/models"), 404, "not_found")


def test_a_predict_key_predicts_and_no_more(keyed):
    job = keyed.http.post("/train?wait=100", json=LINE, headers=bearer(SECOND_KEY)).json()
    model, headers = job["model_id"], bearer(PREDICT_KEY)
    answer = keyed.http.post("/predict", json={"model_id": model, "X": [[3, 3]]}, headers=headers)
    assert answer.json()["predictions"] == [1]
    problem(keyed.http.delete(f"/models/{model}", headers=headers), 403, "predict_only_key")
    assert keyed.http.get(f"/models/{model}", headers={"Authorization": f"bearer  {KEY}"}).status_code == 200


@pytest.mark.parametrize(
    ("header", "code"),
    [
        (KEY, "missing_key"),
        (f"Basic {KEY}", "missing_key"),
        ("Bearer", "invalid_key"),
        (f"Bearer {KEY[:-1]}", "invalid_key"),
        (f"Bearer {KEY}0", "invalid_key"),
        (f"Bearer {KEY.upper()}", "invalid_key"),
        (f"Bearer {KEY},{SECOND_KEY}", "invalid_key"),
        (b"Bearer \xff\xfe", "invalid_key"),
    ],
)
def test_a_wrong_key_is_refused_and_not_repeated(keyed, header, code):
    response = keyed.http.get("/models", params={"key": KEY}, headers={"Authorization": header})
    assert "0123" not in problem(response, 401, code)["detail"]
    assert response.headers["www-authenticate"] == "Bearer"


def test_a_refusal_does_not_wait_for_the_body(keyed):
    url = httpx.URL(keyed.url)
    with closing(http.client.HTTPConnection(url.host, url.port, timeout=60)) as connection:
        headers = {"Content-Type": "application/json", "Content-Length": "1000000"}
        connection.request("POST", "/train", headers=headers)
        assert connection.getresponse().status == 401


def test_an_upgrade_is_checked_like_any_request(keyed):
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    problem(keyed.http.get("/models", headers=headers), 401, "missing_key")


def test_the_document_declares_the_key(keyed, server):
    for service, security in ((keyed, [{"key": []}]), (server, [{"key": []}, {}])):
        document = service.get("/openapi.json")
        assert document["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
        assert "/train" in document["paths"]
        for path, operations in document["paths"].items():
            for operation in operations.values():
                assert operation.get("security") == (None if path in OPEN else security)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.:80", "127.0.0.1:9", "[::1]:8000", "192.0.2.7"])
def test_without_a_key_localhost_and_addresses_are_answered(server, host):
    assert server.http.get("/models", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host",
    ["other.example", "localhost.other.example", "127.0.0.1.example:80", "x@localhost", "[::1", "a" * 5000],
    ids=lambda host: host[:30],
)
def test_other_names_are_refused_unless_there_is_a_key(server, keyed, host):
    refusal = problem(server.http.get("/models", headers={"Host": host}), 403, "foreign_host")
    assert "SVMD_ALLOWED_HOSTS" in refusal["detail"]
    assert keyed.http.get("/models", headers={"Host": host} | bearer(KEY)).status_code == 200


def test_allowed_hosts_and_predict_keys_each_hold_alone(launch):
    server = launch(workers=0, allowed_hosts="Svmd.Example,api", predict_keys=PREDICT_KEY).ready()
    for host, status in (("svmd.example:443", 200), ("api", 200), ("localhost", 200), ("a.example", 403)):
        assert server.http.get("/health/live", headers={"Host": host}).status_code == status
    problem(server.http.get("/models"), 401, "missing_key")


@pytest.mark.parametrize("origin", [PAGE, "null", "http://127.0.0.1", "http://localhost:1", "{}.example"])
def test_a_foreign_page_changes_nothing(server, origin):
    headers, before = {"Origin": origin.format(server.url)}, server.get("/datasets")["total"]
    for method, template in every_route():
        if method not in ("GET", "HEAD"):
            files = {"file": ("a.csv", "a,b\n1,2\n")}
            refusal = server.http.request(method, template, headers=headers, files=files)
            assert (refusal.status_code, refusal.json()["code"]) == (403, "foreign_origin"), template
    reading = server.http.get("/datasets", headers=headers)
    assert reading.json()["total"] == before
    assert "access-control-allow-origin" not in reading.headers


def test_our_own_pages_may_post(server):
    for origin in (server.url, server.url.replace("http:", "https:")):
        problem(server.http.post("/jobs/absent/cancel", headers={"Origin": origin}), 404, "job_not_found")


def test_cors_admits_the_listed_origin_alone(keyed):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = keyed.http.options("/train", headers=asking | {"Origin": PAGE})
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (200, PAGE)
    for key, status in ((KEY, 404), ("wrong", 401)):
        reply = keyed.http.post("/jobs/absent/cancel", headers=bearer(key) | {"Origin": PAGE})
        assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (status, PAGE)
    other = {"Origin": f"{PAGE}.org"}
    assert "access-control-allow-origin" not in keyed.http.options("/train", headers=asking | other).headers
    problem(keyed.http.post("/train", json=LINE, headers=bearer(KEY) | other), 403, "foreign_origin")


def test_without_a_key_it_will_not_listen_beyond_loopback(tmp_path):
    with closing(Node(tmp_path, ["serve", "--host", "0.0.0.0", "--port", "0"])) as node:
        assert node.process.wait(60) == 1
        (line,) = node.log().splitlines()
    assert "SVMD_API_KEYS" in line
    assert not (tmp_path / "svmd.db").exists()


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "", "::", "192.0.2.7"])
def test_a_key_or_allow_no_key_lets_it_listen_beyond_loopback(host, caplog):
    with pytest.raises(PermissionError):
        check_listening(Settings(), host)
    check_listening(Settings(api_keys=KEY), host)
    assert not caplog.messages
    check_listening(Settings(allow_no_key=True), host)
    assert "no key" in caplog.text


def test_loopback_needs_no_key_and_a_short_key_is_warned_of(caplog):
    for host in ("127.0.0.1", "127.0.0.2", "localhost", *["::1"] * socket.has_ipv6):
        check_listening(Settings(), host)
    assert not caplog.messages
    check_listening(Settings(api_keys="hunter2"), "127.0.0.1")
    assert "guessed" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    "settings",
    [
        {"api_keys": " , "},
        {"api_keys": "hunter2 hunter3"},
        {"api_keys": '["hunter2"]'},
        {"predict_keys": "hunter2é"},
        {"api_keys": "hunter2", "predict_keys": "hunter3,hunter2"},
        {"allowed_hosts": "https://svmd.example"},
        {"cors_origins": "app.example"},
        {"cors_origins": f"{PAGE}/page"},
    ],
)
def test_a_setting_that_would_mislead_is_refused(settings):
    with pytest.raises(ValidationError) as refusal:
        Settings(**settings)
    assert "hunter" not in str(refusal.value)


def test_settings_hide_keys_and_write_origins_as_browsers_do():
    settings = Settings(api_keys=f"{KEY},", cors_origins="HTTPS://App.Example:443/, http://[::1]:8080")
    assert KEY not in repr(settings)
    assert (len(settings.api_keys), settings.cors_origins) == (1, (PAGE, "http://[::1]:8080"))
