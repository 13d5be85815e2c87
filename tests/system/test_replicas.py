"""Two servers on one database see each other's models and aliases."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby

from tests.support.aliases import point, resolve
from tests.support.live import eventually
from tests.support.postgres import on_both_databases


@on_both_databases
def test_two_servers_that_start_together_share_jobs_and_models(launch):
    trainer, replica = launch(model_cache_bytes=1), launch(workers=0)
    first = replica.ready().train(name="shared")
    assert replica.predict("shared", [[0, 0]])["model_id"] == first["id"]
    second = trainer.ready().train(name="shared", y=[1, 1, 0, 0])
    eventually(lambda: replica.predict("shared", [[0, 0]])["model_id"] == second["id"])
    # Each of these pushes the other out of the tiny cache.
    assert [trainer.predict(f"shared@{n}", [[0, 0]])["predictions"] for n in (1, 2, 1)] == [[0], [1], [0]]
    trainer.http.delete("/models/shared@2")
    eventually(lambda: replica.predict("shared", [[0, 0]])["model_id"] == first["id"])


@on_both_databases
def test_two_replicas_switch_under_steady_predictions_and_none_fails(launch):
    replicas = [node.ready() for node in (launch(), launch(workers=0))]
    ids = [replicas[0].train(name="live")["id"] for _ in range(4)]
    point(replicas[0], "live@1")
    done, seen = threading.Event(), ([], [])

    def predict(replica, answers):
        while not done.is_set():
            answers.append(resolve(replica, "live@production"))

    def wait_for(version):
        eventually(
            lambda: any(map(Future.done, streams)) or all(each[-1:] == [ids[version - 1]] for each in seen)
        )

    with ThreadPoolExecutor() as threads:
        streams = [threads.submit(predict, *pair) for pair in zip(replicas, seen, strict=True)]
        try:
            wait_for(1)
            for turn, (version, retired) in enumerate([(2, None), (1, None), (3, 1), (4, 3)]):
                point(replicas[turn % 2], f"live@{version}")
                if retired:
                    assert replicas[turn % 2].http.delete(f"/models/live@{retired}").status_code == 200
                wait_for(version)
        finally:
            done.set()
        for stream in streams:
            stream.result()
        for answers in seen:
            assert [ids.index(model_id) + 1 for model_id, _ in groupby(answers)] == [1, 2, 1, 3, 4]

        for number in range(5, 10):  # when an alias races a deletion, exactly one is refused
            path = f"/models/live@{replicas[0].train(name='live')['version']}"
            aliasing = threads.submit(replicas[0].http.put, f"{path}/aliases/a{number}")
            deleting = replicas[1].http.delete(path)
            assert (aliasing.result().status_code, deleting.status_code) in ((200, 409), (404, 200))


@on_both_databases
def test_of_two_strict_moves_at_once_the_later_is_checked_against_the_earlier(launch):
    replicas = [node.ready() for node in (launch(), launch(workers=0))]
    rows = {"X": [[row, row % 3] for row in range(12)], "y": [0, 1, 2] * 4, "name": "raced"}
    # Either later version may follow the first, but each lacks an answer that the other gives.
    for options in ({}, {"probability": True}, {"multiclass": "ovr"}):
        replicas[0].train(**rows, **options)
    with ThreadPoolExecutor() as threads:
        for alias in (f"a{number}" for number in range(10)):
            point(replicas[0], "raced@1", alias)
            moves = [
                threads.submit(replica.http.put, f"/models/raced@{version}/aliases/{alias}?strict=true")
                for version, replica in enumerate(replicas, 2)
            ]
            statuses = [move.result().status_code for move in moves]
            assert sorted(statuses) == [200, 409]
            (listed,) = (a for a in replicas[1].get("/models/raced/aliases")["items"] if a["alias"] == alias)
            assert (listed["version"], listed["previous_version"]) == (2 + statuses.index(200), 1)
    warning = point(replicas[1], f"raced@{5 - listed['version']}", alias)["warnings"][0]
    assert warning["code"] == "incompatible_version"
