import os
from contextlib import closing

import pytest

from tests.support.postgres import Postgres, find_binaries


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


@pytest.fixture(scope="session")
def new_database(request, new_database):
    """SQLite, unless the test is marked `on_both_databases` or `on_postgres`."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return new_database
    postgres = request.getfixturevalue("postgres")
    return lambda _folder: postgres.new_database()


@pytest.fixture
def machine(tmp_path_factory):
    """The variables of a node with its own home and temporary folder, whose processes run `code` first."""

    def variables(code=""):
        folder = tmp_path_factory.mktemp("machine")
        (folder / "sitecustomize.py").write_text(code)
        path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        return {"PYTHONPATH": path, "HOME": str(folder), "TMPDIR": str(folder)}

    return variables
