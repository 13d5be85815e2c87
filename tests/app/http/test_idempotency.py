import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.live import LINE, Server, problem

CSV = "a,b,label\n0,1,no\n1,0,no\n5,6,yes\n6,5,yes\n"
TWO_FOLDS = {"folds": 2}
REQUESTS = {
    "/train?wait=0": {"json": LINE},
    "/train/file?wait=0": {"files": {"file": ("a.csv", CSV)}, "data": {"target": "label"}},
    "/compare?wait=0": {"json": LINE | TWO_FOLDS},
    "/compare/file?wait=0": {"files": {"file": ("a.csv", CSV)}, "data": {"target": "label"} | TWO_FOLDS},
    "/datasets": {"json": LINE},
    "/datasets/file": {"files": {"file": ("a.csv", CSV)}},
}


@pytest.fixture(scope="module")
def replicas(new_database, tmp_path_factory):
    """Two servers on one database, with nothing to run their jobs."""
    folder = tmp_path_factory.mktemp("replicas")
    settings = {"database_url": new_database(folder)}
    with closing(Server(folder, 0, **settings)) as one, closing(Server(folder, 0, **settings)) as other:
        yield one.ready(), other.ready()
        assert "Traceback" not in one.log() + other.log()


def post(server, path, key, **request):
    """httpx gives each form a new boundary."""
    headers = {"Idempotency-Key": key} | request.pop("headers", {})
    return server.http.post(path, headers=headers, **(request or REQUESTS[path]))


def created(response):
    assert response.status_code in (200, 202), response.text
    return response.json()["id"]


def count(server):
    return server.get("/jobs")["total"] + server.get("/datasets")["total"]


@pytest.mark.also_on_postgres
@pytest.mark.parametrize("path", REQUESTS)
def test_retries_create_one_thing_even_at_once_and_through_two_servers(replicas, path):
    before = count(replicas[0])
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda server: post(server, path, path), replicas * 4))
    replies.append(post(replicas[0], path, path))
    assert len(set(map(created, replies))) == 1
    assert count(replicas[0]) == before + 1
    assert created(post(replicas[1], path, f"another for {path}")) != created(replies[0])
    orphans = "SELECT * FROM chunks WHERE owner_id NOT IN (SELECT id FROM jobs UNION SELECT id FROM datasets)"
    assert replicas[0].sql(orphans) == []


@pytest.mark.also_on_postgres
def test_of_different_bodies_that_race_for_a_key_one_wins(replicas):
    def send(C):
        return post(replicas[C % 2], "/train?wait=0", "race", json=LINE | {"C": C}).status_code

    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(send, range(1, 7))) == [202] + [422] * 5


@pytest.mark.also_on_postgres
@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("/train?wait=0", {"json": LINE | {"y": [0, 1, 1, 1]}}),
        ("/train?wait=0", {"json": LINE | {"y": ["0", "0", "1", "1"]}}),
        ("/train?wait=0", {"json": LINE | {"name": "other"}}),
        ("/train/file?wait=0", {"data": {"target": "label", "C": 2}}),
        ("/train/file?wait=0", {"files": {"file": ("a.csv", CSV.replace("6", "7"))}}),
        ("/datasets/file", {"files": {"file": ("b.csv", CSV)}}),
    ],
)
def test_another_body_under_the_same_key_is_refused(replicas, path, change):
    created(post(replicas[0], path, path))
    before = count(replicas[0])
    problem(post(replicas[1], path, path, **REQUESTS[path] | change), 422, "idempotency_key_reused")
    assert count(replicas[0]) == before


@pytest.mark.also_on_postgres
def test_a_key_belongs_to_one_route(replicas):
    created(post(replicas[0], "/datasets", "route"))
    problem(post(replicas[0], "/train?wait=0", "route"), 422, "idempotency_key_reused")


@pytest.mark.also_on_postgres
def test_spacing_order_defaults_and_wait_make_no_other_request(replicas):
    first = created(post(replicas[0], "/train?wait=0", "layout"))
    content = json.dumps({"kernel": "rbf", "y": LINE["y"], "X": LINE["X"]}, indent=2)
    headers = {"Content-Type": "application/json"}
    assert created(post(replicas[0], "/train?wait=0.01", "layout", content=content, headers=headers)) == first


@pytest.mark.also_on_postgres
def test_a_refused_request_leaves_its_key_free(replicas):
    problem(post(replicas[0], "/train?wait=0", "fixed", json=LINE | {"y": [0] * 4}), 422, "one_class")
    created(post(replicas[0], "/train?wait=0", "fixed"))


@pytest.mark.also_on_postgres
def test_a_key_goes_with_its_dataset_or_job(replicas):
    server = replicas[0]
    dataset = created(post(server, "/datasets", "stored"))
    training = {"json": {"dataset_id": dataset, "target": "y"}}
    job = created(post(server, "/train?wait=0", "trained", **training))

    server.http.delete(f"/datasets/{dataset}").raise_for_status()
    assert created(post(server, "/datasets", "stored")) != dataset
    assert created(post(server, "/train?wait=0", "trained", **training)) == job

    server.sql(f"DELETE FROM chunks WHERE owner_id = '{job}'")
    server.sql(f"DELETE FROM jobs WHERE id = '{job}'")
    assert created(post(server, "/train?wait=0", "trained")) != job


@pytest.mark.parametrize("key", ["", "k" * 256, "clé".encode()])
def test_a_key_is_short_and_plain(server, key):
    assert problem(post(server, "/datasets", key), 422, "invalid_value")["field"] == "Idempotency-Key"


@pytest.mark.also_on_postgres
def test_retries_during_and_after_a_training_make_one_model(launch):
    server = launch().ready()

    def send(_):
        return post(server, "/train?wait=100", "once", json=LINE | {"name": "retried"})

    with ThreadPoolExecutor(6) as threads:
        replies = [*threads.map(send, range(6)), send("after")]
    assert all((reply.status_code, reply.json()) == (200, replies[0].json()) for reply in replies)
    assert server.get("/jobs")["total"] == server.get("/models/retried")["version"] == 1
    server.check_one_model_each([replies[0].json()["id"]])
