"""The package as users get it: installed alone in an empty environment, far from the checkout."""

import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from svmd import __version__
from tests.support import live
from tests.support.live import ROOT, Server, problem

UV = Path(sys.executable).with_name("uv")  # links from its cache, where pip would unpack 800 MiB
LINKED = ("app", "migrations", "solver")  # installed inside svmd, through its links
PETS = ROOT / "tests" / "system" / "clients" / "pets.csv"


def run(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def copy_build_context(folder):
    """Copies what .dockerignore lets through, and keeps links as links, as Docker's COPY does."""
    for name in re.findall(r"^!([^/\n]+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def install(environment, *requirement):
    run(UV, "venv", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--python", environment, *requirement)
    return environment / "bin"


def make_project(folder):
    """A user's project with modules named like ours. Its app/ has no __init__.py, so it can be shadowed."""
    (folder / "app").mkdir()
    (folder / "app" / "main.py").write_text("OWNER = 'user'")
    for name in ("solver", "migrations"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported the module of the user')")
    return folder


@contextmanager
def serving(binaries, project):
    """Runs `PYTHONPATH=. svmd serve` in the project's folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(live, "SVMD", binaries / "svmd")
        server = Server(project, variables={"PYTHONPATH": "."})
    with closing(server):
        yield server.ready()
        assert "Traceback" not in server.log()


@pytest.fixture(scope="module", autouse=True)
def without_the_checkout():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, which must therefore be whole too."""
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def binaries(wheel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("environment"), wheel)


@pytest.fixture(scope="module")
def installed(binaries, tmp_path_factory):
    with serving(binaries, make_project(tmp_path_factory.mktemp("project"))) as server:
        yield server


def check_installation(binaries, server):
    assert server.predict(server.train()["id"], [[3, 3]])["predictions"] == [1]
    python = binaries / "python"
    for command in ([binaries / "svmd"], [python, "-m", "svmd"]):
        assert run(*command, "--version", cwd=server.folder) == f"svmd {__version__}\n"
    script = "import svmd.app.cli, app.main; print(app.main.OWNER)"
    assert run(python, "-c", script, cwd=server.folder) == "user\n"
    script = "import sys, importlib.util as u; print(*filter(u.find_spec, sys.argv[1:]))"
    assert run(python, "-I", "-c", script, "svmd", *LINKED) == "svmd\n"


def test_the_wheel_holds_the_svmd_package_and_nothing_else(wheel):
    def sources(package):
        paths = (ROOT / package).rglob("*")
        return {str(path.relative_to(ROOT)) for path in paths if path.is_file() and path.suffix != ".pyc"}

    expected = sources("svmd") | {f"svmd/{name}" for package in LINKED for name in sources(package)}
    assert {"svmd/py.typed", "svmd/app/cli/__init__.py"} < expected
    assert files_in(wheel) == expected


def test_the_docker_build_context_gives_the_same_wheel(wheel, tmp_path):
    run(UV, "build", "--wheel", "--python", sys.executable, cwd=copy_build_context(tmp_path))
    assert files_in(next(tmp_path.glob("dist/*.whl"))) == files_in(wheel)


def test_a_wheel_works_beside_a_users_project(binaries, installed):
    check_installation(binaries, installed)


@pytest.mark.parametrize("method", ["git", "editable"])
def test_an_install_from_source_works_beside_a_users_project(method, tmp_path_factory):
    source = copy_build_context(tmp_path_factory.mktemp("source"))
    requirement = ["--editable", source]
    if method == "git":
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Add the source"]):
            run(*git, *arguments, cwd=source)
        requirement = [f"git+{source.as_uri()}"]
    binaries = install(tmp_path_factory.mktemp("environment"), *requirement)
    with serving(binaries, make_project(tmp_path_factory.mktemp("project"))) as server:
        check_installation(binaries, server)


def test_it_trains_predicts_and_serves_its_pages(installed):
    model = installed.train_file(PETS, target="kind")
    assert installed.predict_records(model["id"], [{"weight": 26, "coat": "long"}])["predictions"] == ["dog"]
    assert "<svg" in installed.http.get(f"/models/{model['id']}/report").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', installed.http.get("/docs").text)
    assert {installed.http.get(asset).status_code for asset in assets} == {200}


def test_every_library_that_a_module_imports_is_a_dependency_or_an_extra(binaries, tmp_path):
    """Imports inside functions count: they are how Parquet, the report and /compare load theirs."""
    statement = re.compile(r"^\s*(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)[\w.]* import )", re.MULTILINE)
    sources = (path.read_text() for package in (*LINKED, "svmd") for path in (ROOT / package).rglob("*.py"))
    names = {"".join(match) for source in sources for match in statement.findall(source)}
    assert {"pyarrow", "matplotlib", "sklearn"} < names
    script = "import sys, importlib.util as u; print(*(n for n in sys.argv[1:] if not u.find_spec(n)))"
    missing = run(binaries / "python", "-c", script, *sorted(names), cwd=tmp_path).split()
    optional = ["onnx", "pandas"]  # the client imports pandas only once it is given a pandas frame
    assert missing == (optional if sys.version_info < (3, 14) else [*optional, "simdjson"])


def test_a_missing_extra_is_named(installed):
    response = installed.http.get(f"/models/{installed.train()['id']}/export", params={"format": "onnx"})
    assert "pip install '.[onnx]'" in problem(response, 501, "missing_extra")["detail"]


def test_the_estimator_works_beside_modules_named_like_ours(binaries, installed):
    script = "from svmd import SVC; print(SVC().fit([[0], [1]], ['a', 'b']).predict([[0.9]])[0])"
    assert run(binaries / "python", "-c", script, cwd=installed.folder) == "b\n"
