"""The package as users get it: installed alone in an empty environment, far from the checkout."""

import re
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import live
from tests.support.live import ROOT, Server, problem

UV = Path(sys.executable).with_name("uv")  # links from its cache, where pip would unpack 800 MiB
PACKAGES = ("app", "migrations", "solver", "svmd")
PETS = ROOT / "tests" / "system" / "clients" / "pets.csv"


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, which must therefore be whole too."""
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def binaries(wheel, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    run(UV, "venv", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--python", environment, wheel)
    return environment / "bin"


@pytest.fixture(scope="module")
def installed(binaries, tmp_path_factory):
    """Runs in a folder that has modules named like ours, as a user's may."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("app", "solver", "migrations"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported the module of the user')")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "SVMD", binaries / "svmd")
        patch.delenv("PYTHONPATH", raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        server = Server(folder)
    with closing(server):
        yield server.ready()
        assert "Traceback" not in server.log()


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    sources = (path for package in PACKAGES for path in (ROOT / package).rglob("*"))
    expected = {str(path.relative_to(ROOT)) for path in sources if path.is_file() and path.suffix != ".pyc"}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_it_trains_predicts_and_serves_its_pages(installed):
    model = installed.train_file(PETS, target="kind")
    assert installed.predict_records(model["id"], [{"weight": 26, "coat": "long"}])["predictions"] == ["dog"]
    assert "<svg" in installed.http.get(f"/models/{model['id']}/report").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', installed.http.get("/docs").text)
    assert {installed.http.get(asset).status_code for asset in assets} == {200}


def test_every_library_that_a_module_imports_is_a_dependency_or_an_extra(binaries, tmp_path):
    """Imports inside functions count: they are how Parquet, the report and /compare load theirs."""
    statement = re.compile(r"^\s*(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import )", re.MULTILINE)
    sources = (path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    names = {"".join(match) for source in sources for match in statement.findall(source)}
    assert {"pyarrow", "matplotlib", "sklearn"} < names
    script = "import sys, importlib.util as u; print(*(n for n in sys.argv[1:] if not u.find_spec(n)))"
    assert run(binaries / "python", "-c", script, *names, cwd=tmp_path).split() == ["onnx"]


def test_a_missing_extra_is_named(installed):
    response = installed.http.get(f"/models/{installed.train()['id']}/export", params={"format": "onnx"})
    assert "pip install '.[onnx]'" in problem(response, 501, "missing_extra")["detail"]


def test_the_estimator_works_beside_modules_named_like_ours(binaries, installed):
    script = "from svmd import SVC; print(SVC().fit([[0], [1]], ['a', 'b']).predict([[0.9]])[0])"
    assert run(binaries / "python", "-c", script, cwd=installed.folder) == "b\n"
