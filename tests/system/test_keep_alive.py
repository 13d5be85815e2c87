"""How long an idle connection stays open."""

import time

from tests.support.connections import LIVE, connect, read_all


def test_an_idle_connection_outlasts_uvicorns_five_seconds(server):
    with connect(server) as connection:
        connection.sendall(LIVE + b"\r\n")
        time.sleep(6)
        connection.sendall(LIVE + b"Connection: close\r\n\r\n")
        assert read_all(connection).count(b"HTTP/1.1 200") == 2


def test_an_idle_connection_is_closed_when_the_setting_says(launch):
    with connect(launch(workers=0, keep_alive_seconds=1).ready()) as connection:
        connection.sendall(LIVE + b"\r\n")
        assert read_all(connection).startswith(b"HTTP/1.1 200")
