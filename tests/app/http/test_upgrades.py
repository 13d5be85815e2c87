"""Java's HttpClient offers h2c with every first request, and must still be served."""

import json

import pytest

from tests.support.connections import connect, read_all
from tests.support.live import LINE

OFFER = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_survives_an_offer_to_upgrade(server, chunked):
    body = json.dumps({"model_id": server.train()["id"], "X": LINE["X"] * 20_000}).encode()
    logged = len(server.log())
    for _ in range(2):  # the connection stays usable
        content = iter([body[:9], body[9:]]) if chunked else body
        response = server.http.post(
            "/predict", content=content, headers=OFFER | {"Content-Type": "application/json"}
        )
        assert response.json()["predictions"] == LINE["y"] * 20_000
    assert "uvicorn.error" not in server.log()[logged:]


def test_offers_that_arrive_together_are_each_answered_once(server):
    body = json.dumps({"model_id": server.train()["id"], "X": [[3, 3]]})
    headers = OFFER | {"Host": "localhost", "Content-Type": "application/json", "Content-Length": len(body)}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    offer = f"POST /predict HTTP/1.1\r\n{head}\r\n{body}"
    last = "GET /health/live HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    with connect(server) as connection:
        connection.sendall((offer * 3 + last).encode())
        replies = read_all(connection)
    assert replies.count(b'"predictions":[1]') == 3
    assert replies.count(b"HTTP/1.1 ") == 4
