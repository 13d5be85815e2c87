import threading

import numpy as np
import pytest
from joblib import Parallel, cpu_count, delayed
from numpy.testing import assert_allclose

from svmd import SVC
from svmd.cores import thread_count


@pytest.fixture(autouse=True)
def no_thread_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(("n_jobs", "expected"), [(None, 8), (-1, 8), (-2, 7), (-20, 1), (3, 3)])
def test_n_jobs(n_jobs, expected, monkeypatch):
    monkeypatch.setattr("svmd.cores.cpu_count", lambda: 8)
    assert thread_count(n_jobs) == expected


def test_omp_num_threads_caps_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(None) == 1


@pytest.mark.parametrize(
    ("backend", "workers", "expected"),
    [("loky", 2, max(cpu_count() // 2, 1)), ("threading", 2, 1), ("loky", 1, cpu_count())],
)
def test_a_joblib_worker_takes_only_its_share(backend, workers, expected):
    assert Parallel(workers, backend)(delayed(thread_count)(n) for n in (None, -1)) == [expected] * 2


@pytest.mark.parametrize("n_classes", [2, 3])
def test_one_job_starts_no_thread_and_gives_the_same_values(n_classes, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 20)), rng.integers(n_classes, size=2000)
    expected = SVC().fit(X, y).decision_function(X)
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("A thread was started."))
    assert_allclose(SVC(n_jobs=1).fit(X, y).decision_function(X), expected)
