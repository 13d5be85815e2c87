"""A private Postgres cluster, made from the installed binaries."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

USER = "svmd"

# For tests/system. They choose the database of `launch` and `database_url`, which is otherwise SQLite.
on_both_databases = pytest.mark.parametrize("new_database", ["sqlite", "postgres"], indirect=True)
on_postgres = pytest.mark.parametrize("new_database", ["postgres"], indirect=True)


def find_binaries():
    """The folder of initdb, if there is one. Debian keeps it off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return Path(initdb).resolve().parent if initdb else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """Starts when it is created. Its time zone is far from UTC, to expose code that depends on it."""

    def __init__(self, user=USER, password=None):
        self.binaries, self.port = find_binaries(), free_port()
        self.user, self.password = user, password or secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="svmd-postgres-"))  # other users cannot enter tmp_path
        self._as_owner = {"cwd": self.folder}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        options = ["--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"]
        initdb = [self.binaries / "initdb", "--pgdata=data", f"--username={user}", *options]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._as_owner)
        self.start()

    def start(self):
        settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "fsync": "off",
            "timezone": "Asia/Kathmandu",
        }
        command = [self.binaries / "postgres", "-D", "data", *(f"--{k}={v}" for k, v in settings.items())]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        ready = [self.binaries / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", self.user]
        while subprocess.run(ready).returncode:
            assert self.process.poll() is None, (self.folder / "log").read_text()
            time.sleep(0.05)

    def stop(self, crash=False):
        """Drops every connection. After a crash, the next start replays the log."""
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait(60)

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://{self.user}:{quote(self.password, safe='')}@127.0.0.1:{self.port}/{database}"

    def new_database(self, name=None, options=""):
        """The URL of an empty database."""
        name = name or f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def new_tenant(self):
        """The URL of an empty database, for a role that owns it and has no other right, as hosts give."""
        name, password = f"tenant_{secrets.token_hex(6)}", secrets.token_hex(12)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
            connection.execute(f"CREATE DATABASE {name} OWNER {name}")
        return f"postgresql://{name}:{password}@127.0.0.1:{self.port}/{name}"
