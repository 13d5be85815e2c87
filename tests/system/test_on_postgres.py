"""Runs each test of tests/app that is marked `also_on_postgres` again, on Postgres."""

from contextlib import closing
from importlib import import_module

import pytest

from tests.app.db.test_staging import engine  # noqa: F401 (fixtures that those tests use)
from tests.app.db.test_storage import connection  # noqa: F401
from tests.app.http.test_idempotency import replicas  # noqa: F401
from tests.support.live import ROOT, Server
from tests.support.postgres import on_postgres

MARK = "also_on_postgres"
pytestmark = on_postgres


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_database):
    folder = tmp_path_factory.mktemp("server")
    with closing(Server(folder, database_url=new_database(folder))) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


def marked_tests():
    for path in sorted((ROOT / "tests" / "app").rglob("test_*.py")):
        if MARK in path.read_text():
            module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            for name, test in vars(module).items():
                if any(mark.name == MARK for mark in getattr(test, "pytestmark", [])):
                    yield name, test


MARKED = list(marked_tests())
assert len(dict(MARKED)) == len(MARKED) > 0, "each marked test needs a name of its own"
globals().update(MARKED)
