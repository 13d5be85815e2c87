from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.live import Server
from tests.support.postgres import Postgres, find_binaries

NO_SHARED_DATA = "needs the public data sets"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips for want of a program")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and NO_SHARED_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"May not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which are other people's and so live beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"{NO_SHARED_DATA} in {folder}")
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by the tests that harm nothing. Its folder has modules named like ours, as a user's may."""
    folder = tmp_path_factory.mktemp("server")
    for name in ("app", "solver", "migrations"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported the module of the user')")
    with closing(Server(folder, workers=2)) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


@pytest.fixture(scope="session")
def postgres_binaries():
    if not (folder := find_binaries()):
        pytest.skip("needs Postgres: initdb is neither on the PATH nor under /usr/lib/postgresql")
    return folder


@pytest.fixture(scope="session")
def postgres(postgres_binaries):
    """A cluster that tests share. One that stops it must start it again, or use `own_postgres`."""
    with closing(Postgres()) as cluster:
        yield cluster


@pytest.fixture
def own_postgres(postgres_binaries):
    with closing(Postgres()) as cluster:
        yield cluster


@pytest.fixture
def database_url(request, tmp_path):
    """A new database: SQLite, unless the test is marked `on_both_databases` or `on_postgres`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return f"sqlite:///{tmp_path / 'svmd.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def launch(tmp_path, database_url):
    """Launches nodes that share one new database: `launch()` a Server, and `launch(Worker)` a Worker."""
    with ExitStack() as stack:

        def start(kind=Server, **options):
            return stack.enter_context(closing(kind(tmp_path, **{"database_url": database_url} | options)))

        yield start
