"""Generates clients from a live server's document, and runs the programs in this folder with them."""

import json
import os
import shutil
import subprocess
from contextlib import closing

import jsonschema_rs
import pytest

from tests.support.exchanging import export, imported
from tests.support.forms import FORMS, trained
from tests.support.live import ROOT, Server
from tests.support.manual import blocks_of

CLIENTS = ROOT / "tests" / "system" / "clients"
KEY = "the-key-of-the-tours"


@pytest.fixture(scope="module")
def keyed_server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("clients"), api_keys=KEY)) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


def installed(path):
    if not path.exists():
        pytest.skip(f"needs {path.relative_to(ROOT)}: run tests/system/clients/setup, with npm on the PATH")
    return path


def run(folder, *command, tools=None):
    """Gives the output of a command that succeeds with no warning."""
    env = os.environ | {"NO_PROXY": "*"}
    if tools:
        env["PATH"] = f"{tools}{os.pathsep}{env['PATH']}"
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    output = done.stdout + done.stderr
    assert done.returncode == 0, output
    assert "warn" not in output.lower(), output
    assert "⚠" not in output, output
    return output


def take_tour(folder, server, *program):
    assert run(folder, *program, server.url, KEY, CLIENTS / "pets.csv") == "The tour is complete.\n"


def example(start, server):
    """The block of the manual that starts so, pointed at `server`."""
    (code,) = [
        block.text
        for block in blocks_of(ROOT / "docs" / "guides" / "clients.md")
        if block.text.startswith(start)
    ]
    return code.replace("http://localhost:8000", server.url)


@pytest.fixture
def folder(keyed_server, tmp_path):
    (tmp_path / "openapi.json").write_bytes(keyed_server.http.get("/openapi.json").content)
    return tmp_path


def generate_python_client(folder, document):
    """Gives the folder of the Python that can run it."""
    tools = installed(CLIENTS / "python" / ".venv" / "bin" / "openapi-python-client").parent
    options = ["--path", document, "--meta", "none", "--fail-on-warning"]
    run(folder, "openapi-python-client", "generate", *options, tools=tools)
    return tools


def test_the_python_client(keyed_server, folder):
    tools = generate_python_client(folder, "openapi.json")
    shutil.copy(CLIENTS / "python" / "tour.py", folder)
    take_tour(folder, keyed_server, tools / "python", "tour.py")


def test_the_python_client_as_the_manual_generates_it(server, folder):
    tools = installed(CLIENTS / "python" / ".venv" / "bin" / "openapi-python-client").parent
    _, commands = example("pipx install", server).split("\n", 1)
    run(folder, "sh", "-ec", commands, tools=tools)
    shutil.copy(CLIENTS / "pets.csv", folder)
    assert run(folder, tools / "python", "-c", example("from svmd_client", server)) == "['dog']\n"


def test_a_client_of_the_first_release_lists_every_task(launch, tmp_path):
    server, document = launch().ready(), ROOT / "tests" / "releases" / "0.1.0" / "openapi.json"
    models = [trained(server, form)[0] for form in FORMS]
    models.append(imported(server, export(server, models[0], "libsvm")))
    tools = generate_python_client(tmp_path, document)
    shutil.copy(CLIENTS / "python" / "listing.py", tmp_path)
    listed = json.loads(run(tmp_path, tools / "python", "listing.py", server.url))
    assert listed["models"] == {model["id"]: model["task"] for model in models}
    assert listed["jobs"] == {model["id"]: model["task"] for model in models[:-1]}

    # That generator passes over a value of the wrong type, as those for Java and Go do not.
    components = json.loads(document.read_text())["components"]
    for path, schema in (("/models", "Model"), ("/jobs", "Job")):
        for item in server.get(path)["items"]:
            jsonschema_rs.validate({"$ref": f"#/components/schemas/{schema}", "components": components}, item)


def test_the_typescript_client(keyed_server, server, folder):
    modules = installed(CLIENTS / "typescript" / "node_modules")
    (folder / "node_modules").symlink_to(modules)
    for name in ("package.json", "tour.ts"):
        shutil.copy(CLIENTS / "typescript" / name, folder)
    tools = modules / ".bin"
    options = ["--default-non-nullable=false", "--output", "svmd.ts"]
    run(folder, tools / "openapi-typescript", "openapi.json", *options)
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
    (folder / "example.ts").write_text(example("import createClient", server))
    run(folder, tools / "tsc", *options, "tour.ts", "example.ts")
    take_tour(folder, keyed_server, "node", "tour.js")
    assert server.get(f"/models/{run(folder, 'node', 'example.js').strip()}")["classes"] == ["no", "yes"]
