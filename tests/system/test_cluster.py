"""Fits on a real Dask cluster of processes."""

import signal
import socket
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from svmd import SVC, SVR
from svmd.app.data.features.examples import examples_from_matrix
from svmd.app.learning.algorithms.svm import Svm
from svmd.app.learning.tuning.problem import SearchProblem
from svmd.app.learning.tuning.search import search
from svmd.app.training.schemas import TrainOptions
from svmd.solver.cluster import connection, link, sizing
from svmd.solver.cluster.placement import ClusterPlacement
from svmd.solver.control import Control
from svmd.solver.errors import UnavailableError
from svmd.solver.kernels.functions import Polynomial, Rbf
from svmd.solver.kernels.points import Points, median_centre
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.landmarks import design
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.threads import own_threads
from tests.support.cluster import DaskCluster
from tests.support.live import endless, eventually
from tests.support.postgres import free_port

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(20_000, 6)).round(3)
TARGET = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
Y = (TARGET + 0.3 * RANDOM.normal(size=len(X)) > 0).astype(int)
OPTIONS = SvmOptions(Rbf(0.2))


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with closing(DaskCluster(tmp_path_factory.mktemp("dask"))) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    return shared_cluster.resize(2)


@pytest.fixture(scope="module")
def local_alphas():
    return fit_svm(X, Y, OPTIONS).model.alphas


@pytest.fixture
def eager(monkeypatch):
    """Sends small products to the workers too, so that a short fit has many rounds there."""
    monkeypatch.setattr(sizing, "CALL_WORK", 1e5)
    monkeypatch.setattr(sizing, "BYTE_WORK", 0)


def fit_with_events(cluster, *events):
    """Calls the events in turn, each after a further round on the workers. Gives α and the rounds."""
    waiting, seen = list(events), 0
    with ClusterPlacement(cluster.address) as placement:
        rounds = placement.cluster.rounds

        def watch(_):
            nonlocal seen
            if waiting and len(rounds) > seen:
                seen = len(rounds)
                waiting.pop(0)(placement.cluster)

        fit = fit_svm(X, Y, OPTIONS, control=Control(on_progress=watch, backend=placement))
    assert not waiting
    assert fit.certificates[0].converged
    return fit.model.alphas, [each.workers for each in rounds]


def cpu_shares(cluster):
    """Of a core, for each worker. An idle one takes about 0.04."""
    before = cluster.cpu_seconds()
    time.sleep(0.5)
    return np.subtract(cluster.cpu_seconds(), before) / 0.5


def wait_until_busy(cluster):
    eventually(lambda: cpu_shares(cluster).min() > 0.12)


def wait_until_free(cluster):
    eventually(lambda: cpu_shares(cluster).max() < 0.07, 15)
    with cluster.client() as client:
        assert not any(client.has_what().values())


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SVC(), Y),
        (SVR(epsilon=0.5), TARGET),
        (SVC(landmarks=60), Y + (X[:, 3] > 1)),
        (SVR(landmarks=60), TARGET),
    ],
    ids=["exact", "regression", "three classes on landmarks", "regression on landmarks"],
)
def test_the_model_is_the_local_one(cluster, model, y, monkeypatch):
    monkeypatch.setattr(design, "HELD_BYTES", 1 << 20)  # streams the rows, as if there were millions
    local, remote = model.fit(X, y), clone(model).set_params(scheduler=cluster.address).fit(X, y)
    assert (local.computed_on_, remote.computed_on_) == ("cpu", "dask")
    assert remote.converged_
    np.testing.assert_array_equal(remote.dual_coef_, local.dual_coef_)
    np.testing.assert_array_equal(remote.predict(X[:2000]), local.predict(X[:2000]))


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize(
    ("rows", "kernel"),
    [
        (csr_array(X * (X > 1)), Polynomial(0.1)),
        (X, Rbf(30)),
        (X + 1000 * Y[:, None], Rbf(1)),
        (csr_array((X[:, 0], np.arange(len(X)) % 3000, np.arange(len(X) + 1))), Rbf(1)),
    ],
    ids=["sparse", "skipped tiles", "far rows", "wide"],
)
def test_products_are_equal_to_the_bit(cluster, rows, kernel):
    some, weights = np.random.default_rng(1).permutation(len(X))[:2500], X[:2500, 0]
    with own_threads(lambda: 2) as threads, ClusterPlacement(cluster.address) as placement:
        points = Points(rows, kernel, median_centre(rows), threads)
        local, remote = (
            [
                backend.product(some, np.float32)(some[:700], X[:700, :2]),
                backend.scores(some)(weights),
                *backend.stream(rows).products(some, some[:90], np.float32, weights[:90], weights),
            ]
            for backend in (TiledBackend(points, threads), placement(points, threads))
        )
        assert [each.workers for each in placement.cluster.rounds] == [2, 2, 2]
    np.testing.assert_equal(remote, local)


def test_a_scheduler_that_is_not_there_is_an_error_unless_the_fit_is_small(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    closed = f"tcp://127.0.0.1:{free_port()}"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for address in (closed, f"127.0.0.1:{silent.getsockname()[1]}", closed.replace("tcp", "tpc")):
            with pytest.raises(UnavailableError, match=f"scheduler at {address} cannot be reached"):
                SVC(scheduler=address).fit(X, Y)
    assert SVC(scheduler=closed).fit(X[:2000], Y[:2000]).computed_on_ == "cpu"
    assert not [thread for thread in threading.enumerate() if thread.name == "svmd-cluster"]


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UnavailableError, match=r"pip install '\.\[dask\]'"):
        SVC(scheduler=f"tcp://127.0.0.1:{free_port()}").fit(X[:50], Y[:50])


def test_an_interrupt_or_a_time_limit_frees_the_workers(cluster, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    rows = np.tile(X, (10, 1))

    def interrupt():
        wait_until_busy(cluster)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with own_threads(lambda: 1) as threads, ClusterPlacement(cluster.address) as placement:
        placement.cluster.open()
        scores = placement(Points(rows, Rbf(0.2), np.zeros(6), threads), threads).scores(np.arange(len(rows)))
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            scores(np.ones(len(rows)))  # one call, which would take each worker half a minute
    with pytest.warns(ConvergenceWarning):
        assert SVC(C=1e6, time_limit=1, scheduler=cluster.address).fit(X, Y).computed_on_ == "dask"
    wait_until_free(cluster)


@pytest.mark.usefixtures("eager")
def test_workers_that_die_freeze_or_join_cost_only_time(cluster, local_alphas, monkeypatch):
    monkeypatch.setattr(link, "SILENT_SECONDS", 2)

    def kill_one(_):
        cluster.kill(cluster.workers[0])

    def replace_the_other(used):
        cluster.workers[0].send_signal(signal.SIGSTOP)
        cluster.add_worker(threads=2)
        eventually(lambda: any(worker.threads == 2 for worker in used.workers))

    alphas, workers = fit_with_events(
        cluster, kill_one, replace_the_other, lambda _: cluster.kill(*cluster.workers)
    )
    assert (workers[0], workers[-1]) == (2, 1)
    np.testing.assert_array_equal(alphas, local_alphas)


def test_a_cluster_with_no_worker_fit_for_use(shared_cluster, tmp_path):
    cluster = shared_cluster.resize(0)
    assert SVC(scheduler=cluster.address).fit(X, Y).computed_on_ == "cpu"
    # Stands in for the package, in a worker that has not imported it.
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['svmd'] = None")
    cluster.add_worker(PYTHONPATH=str(tmp_path))
    cluster.resize(1)
    with pytest.raises(UnavailableError, match=r"no worker that svmd can use.*ModuleNotFoundError"):
        SVC(scheduler=cluster.address).fit(X, Y)
    with cluster.client() as client:
        client.run(
            exec, "import sys, types; sys.modules['svmd'] = types.SimpleNamespace(__version__='0.1.9')", {}
        )
    with pytest.raises(UnavailableError, match=r"it has svmd 0\.1\.9"):
        SVC(scheduler=cluster.address).fit(X, Y)
    cluster.resize(0)


def test_a_search_that_loses_a_worker_has_the_local_scores(cluster):
    rows, y, weights = X[:1500], Y[:1500], np.ones(1500)
    options = dict(TrainOptions(tune=True, C_grid=[0.01, 10], gamma_grid=[0.1, 0.3, 9]))
    examples = examples_from_matrix(rows, None, [0, 1], y, weights)
    problem = SearchProblem(Svm(), options, examples, weights, 5, 10**8)

    def trials(control):
        found = search(problem, rows, control).trials
        return {each.cell: (each.status, each.folds, each.score) for each in found}

    with ClusterPlacement(cluster.address) as placement:

        def kill_one(_):
            if placement.computed_on == "dask":
                cluster.kill(*cluster.workers[1:])

        spread = trials(Control(on_progress=kill_one, backend=placement))
    assert len(cluster.workers) == 1
    assert spread == trials(Control(threads=lambda: 1))
    assert {status for status, _, _ in spread.values()} == {"complete", "dropped"}


@pytest.mark.usefixtures("eager")
def test_a_fit_outlives_its_scheduler_and_uses_the_next(shared_cluster, local_alphas):
    cluster = shared_cluster.resize(1)

    def restart(used):
        first = used.workers
        cluster.kill(cluster.scheduler)
        cluster.resize(1)
        eventually(lambda: used.workers not in ([], first))

    alphas, _ = fit_with_events(cluster, restart, lambda _: cluster.kill(cluster.scheduler))
    np.testing.assert_array_equal(alphas, local_alphas)


def test_a_server_trains_tunes_cancels_and_survives_on_the_cluster(cluster, launch, server):
    local_server, server = server, launch(dask_scheduler=cluster.address).ready()
    assert server.train()["computed_on"] == "cpu"
    large, some = {"X": X.tolist(), "y": Y.tolist()}, X[:500].tolist()

    def check_against_local(remote, **options):
        local = local_server.train(large, **options)
        assert (remote["computed_on"], remote["converged"], local["computed_on"]) == ("dask", True, "cpu")
        found, expected = server.predict(remote["id"], some), local_server.predict(local["id"], some)
        assert found["predictions"] == expected["predictions"]

    check_against_local(server.train(large, landmarks=400), landmarks=400)

    grid = {"X": X[:1500].tolist(), "y": Y[:1500].tolist(), "C_grid": [0.01, 10], "gamma_grid": [0.1, 0.3, 9]}
    spread, local = server.train(grid, tune=True), local_server.train(grid, tune=True)
    assert (spread["computed_on"], local["computed_on"]) == ("dask", "cpu")
    assert spread["tuning"]["cells"] == local["tuning"]["cells"]

    noise = endless(tune=True, C_grid=[1e6], gamma_grid=[0.1])
    job = server.submit({name: value for name, value in noise.items() if name != "C"})
    wait_until_busy(cluster)  # one cell keeps both workers busy, so its folds are spread
    assert server.http.post(f"/jobs/{job}/cancel").is_success
    wait_until_free(cluster)

    job = server.submit(large)
    with cluster.client() as client:
        eventually(lambda: all(client.has_what().values()))  # the fit has an actor on each worker
    cluster.kill(cluster.workers[0])
    assert server.get(f"/jobs/{job}")["status"] == "running"
    check_against_local(server.get(f"/models/{server.get(f'/jobs/{job}', wait=60)['model_id']}"))

    cluster.kill(cluster.scheduler)
    error = server.get(f"/jobs/{server.submit(large)}", wait=60)["error"]
    assert error["code"] == "backend_unavailable"
    assert f"scheduler at {cluster.address} cannot be reached" in error["detail"]
