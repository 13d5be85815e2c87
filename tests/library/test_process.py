"""What only a separate interpreter shows: imports, name clashes and Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import svmd

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(svmd.__file__).parent.parent)}

LONG_FIT = """
import signal
import numpy as np
from svmd import SVC

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
rng = np.random.default_rng(0)
X, y = rng.normal(size=(150_000, 30)), rng.integers(2, size=150_000)
try:
    print("fitting", flush=True)
    SVC(C=100).fit(X, y)
except KeyboardInterrupt:
    print("interrupted", SVC().fit([[0], [1]], ["a", "b"]).predict([[1]])[0])
"""


def run(code, folder):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_importing_loads_nothing_of_the_service(tmp_path):
    loaded = set(run("import sys; from svmd import SVC; print(*sys.modules)", tmp_path))
    libraries = {
        "alembic",
        "cupy",
        "dask",
        "dbos",
        "distributed",
        "fastapi",
        "pebble",
        "pydantic",
        "sqlalchemy",
        "uvicorn",
    }
    assert "svmd.solver" in loaded
    assert not loaded & {*libraries, "svmd.app", "svmd.migrations", "app", "migrations", "solver"}


def test_the_package_alone_loads_no_library(tmp_path):
    assert not {"numpy", "sklearn"} & set(run("import sys, svmd; print(*sys.modules)", tmp_path))


def test_every_way_to_import_gives_the_same_class(tmp_path):
    code = """
from svmd import svm, SVR
from svmd.svm import SVR as same
import svmd.svm
print(svm is svmd.svm, SVR is same is svm.SVR, {*svmd.__all__} >= {*svm.__all__, "svm"})
"""
    assert run(code, tmp_path) == ["True"] * 3


def test_a_users_own_solver_and_app_do_not_clash(tmp_path):
    for name in ("solver", "app"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'")
    code = """
import pickle, solver
from svmd import SVC
import app
model = pickle.loads(pickle.dumps(SVC().fit([[0], [1]], ["a", "b"])))
print(solver.OWNER, app.OWNER, *model.predict([[0], [1]]))
"""
    assert run(code, tmp_path) == ["user", "user", "a", "b"]


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_stops_a_long_fit_and_the_next_one_works():
    with subprocess.Popen([sys.executable, "-c", LONG_FIT], env=ENVIRONMENT, stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"fitting\n"
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=10)[0] == b"interrupted b\n"
        finally:
            child.kill()
