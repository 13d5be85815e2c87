"""What the HTTP server must do with connections and headers, whichever library provides it."""

import pytest

from tests.support.connections import LIVE, connect, read_all

PREDICT = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def test_an_http_1_0_connection_is_closed_after_its_reply(server):
    with connect(server) as connection:
        connection.sendall(LIVE.replace(b"1.1", b"1.0") + b"Connection: keep-alive\r\n\r\n")
        assert read_all(connection).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize(
    "request_bytes",
    [
        LIVE + b"Cookie: " + b"a" * 30_000 + b"\r\n\r\n",
        PREDICT + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        PREDICT + b"Content-Length: 3\r\nContent-Length: 4\r\n\r\n{}  ",
        PREDICT + b"Content-Length: -1\r\n\r\n",
        PREDICT + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
    ],
    ids=["long header", "two framings", "two lengths", "negative length", "bad chunk"],
)
def test_a_malformed_request_is_refused_and_its_connection_closed(server, request_bytes):
    with connect(server) as connection:
        connection.sendall(request_bytes)
        assert read_all(connection).startswith(b"HTTP/1.1 400")


def test_a_redirect_keeps_the_scheme_that_a_local_proxy_reports(server):
    reply = server.http.post("/predict/", headers={"x-forwarded-proto": "https"})
    assert reply.headers["location"].startswith("https://")


def test_a_reply_without_a_body_is_sent_before_its_connection_closes(server):
    for ending in (b"", b"Connection: close\r\n"):
        with connect(server) as connection:
            connection.sendall(b"HEAD /openapi.json HTTP/1.1\r\nHost: localhost\r\n" + ending + b"\r\n")
            assert connection.recv(4096).startswith(b"HTTP/1.1 200 OK\r\n")
