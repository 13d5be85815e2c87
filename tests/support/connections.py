"""HTTP over a bare socket."""

import socket

LIVE = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n"


def connect(server):
    url = server.http.base_url
    return socket.create_connection((url.host, url.port), timeout=60)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))
