from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.live import Server, sqlite_url

NO_SHARED_DATA = "needs the public data sets"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips for want of a program")
    parser.addoption("--gpu", action="store_true", help="test cuda on a real GPU, in place of the stand-in")


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the test processes finish together."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/system/"))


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
    """For tests that leave the server working. Its folder has an app.py, as a user's project may."""
    folder = tmp_path_factory.mktemp("server")
    for name in ("app", "solver", "migrations"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported the module of the user')")
    with closing(Server(folder, workers=2)) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


@pytest.fixture(scope="session")
def new_database():
    """`new_database(folder)` is the URL of an empty database. In tests/system it can be Postgres."""
    return sqlite_url


@pytest.fixture
def database_url(new_database, tmp_path):
    return new_database(tmp_path)


@pytest.fixture
def launch(tmp_path, database_url):
    """Launches nodes that share one new database: `launch()` a Server, and `launch(Worker)` a Worker."""
    with ExitStack() as stack:

        def start(kind=Server, **options):
            return stack.enter_context(closing(kind(tmp_path, **{"database_url": database_url} | options)))

        yield start
