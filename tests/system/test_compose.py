"""Replays docker-compose.yml as plain processes, with loopback ports in place of its network."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import httpx
import pytest
import yaml

from svmd.solver.cluster.placement import ClusterPlacement
from tests.support.cluster import DaskCluster
from tests.support.live import LINE, ROOT, Node, eventually
from tests.support.postgres import Postgres, free_port


def make_secrets(folder):
    shutil.copytree(ROOT / "scripts", folder / "scripts", dirs_exist_ok=True)
    subprocess.run([folder / "scripts" / "secrets"], check=True, capture_output=True)
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def test_secrets_are_random_private_and_kept(tmp_path):
    first, other = make_secrets(tmp_path / "a"), make_secrets(tmp_path / "b")
    assert len({*first.values(), *other.values()}) == 4
    assert (tmp_path / "a" / ".env").stat().st_mode & 0o777 == 0o600
    assert make_secrets(tmp_path / "a") == first
    (tmp_path / "a" / ".env").write_text("POSTGRES_PASSWORD=mine")
    assert make_secrets(tmp_path / "a")["POSTGRES_PASSWORD"] == "mine"


@pytest.mark.usefixtures("postgres_binaries")
def test_the_services_work_together(launch, tmp_path):
    secrets, port = make_secrets(tmp_path), free_port()
    text = re.sub(r"\$\{(\w+):\?.*?}", lambda m: secrets[m[1]], (ROOT / "docker-compose.yml").read_text())
    database = yaml.safe_load(text)["services"]["postgres"]["environment"]
    with closing(Postgres(database["POSTGRES_USER"], database["POSTGRES_PASSWORD"])) as cluster:
        cluster.new_database(database["POSTGRES_DB"])
        here = {"@postgres:": "@127.0.0.1:", "0.0.0.0": "127.0.0.1", "5432": cluster.port, "8000": port}
        text = re.sub(r"@postgres:|0\.0\.0\.0|\b5432\b|\b8000\b", lambda m: str(here[m[0]]), text)
        services = yaml.safe_load(text)["services"]

        def up(name):
            _, *arguments = services[name]["command"]
            return launch(Node, arguments=arguments, variables=secrets | services[name]["environment"])

        def healthy(name):
            path = os.pathsep.join([sys.prefix + "/bin", str(cluster.binaries)])
            return (
                subprocess.run(services[name]["healthcheck"]["test"][1:], env={"PATH": path}).returncode == 0
            )

        assert healthy("postgres")
        assert not healthy("api")
        api, *workers = up("api"), up("worker"), up("worker")
        api.wait_for_log("running on")
        for worker in workers:
            worker.wait_for_log("Taking jobs")
        assert healthy("api")
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http:
            assert http.post("/train", json=LINE).status_code == 401
            http.headers["Authorization"] = f"Bearer {secrets['SVMD_API_KEYS']}"
            assert http.post("/train?wait=50", json=LINE).json()["status"] == "succeeded"
        for node in (api, *workers):
            node.process.terminate()
        assert [node.process.wait(30) for node in (api, *workers)] == [0, 0, 0]


def test_the_dask_profile_is_a_private_cluster(tmp_path):
    text = (ROOT / "docker-compose.yml").read_text()
    compose = yaml.safe_load(text)
    services = {name: each for name, each in compose["services"].items() if each.get("profiles") == ["dask"]}
    assert list(services) == ["dask-scheduler", "dask-worker"]
    for service in services.values():
        assert not {"ports", "environment", "env_file"} & service.keys()
        assert service["networks"] == ["dask"]
    assert compose["networks"]["dask"]["internal"]
    assert "dask" in compose["services"]["worker"]["networks"]

    with closing(DaskCluster(tmp_path)) as cluster, ClusterPlacement(cluster.address) as placement:
        address = re.search(r"SVMD_DASK_SCHEDULER=(\S+)", text)[1]
        here = {address: cluster.address, address.rpartition(":")[2]: cluster.address.rpartition(":")[2]}
        for service in services.values():
            program, *arguments = service["command"]
            assert program == "dask"
            assert here.keys() & arguments
            cluster.run([here.get(argument, argument) for argument in arguments])
        cluster.client().close()  # waits for the scheduler
        placement.cluster.open()
        eventually(lambda: placement.cluster.workers)
