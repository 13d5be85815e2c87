from contextlib import ExitStack, closing

import pytest

from .live import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by the tests that harm nothing. Its folder has modules named like ours, as a user's may."""
    folder = tmp_path_factory.mktemp("server")
    for name in ("app", "solver", "migrations"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported the module of the user')")
    with closing(Server(folder, workers=2)) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


@pytest.fixture
def launch(tmp_path):
    """Launches servers that share one new database."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Server(tmp_path, **options)))
