"""Serves a request that offers another protocol as if it had not, which RFC 9110 allows.

Java's HttpClient and `curl --http2` offer h2c on every plain connection. httptools then takes the body for
the new protocol's bytes, and uvicorn drops it.
"""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class DecliningProtocol(HttpToolsProtocol):
    def _should_upgrade(self) -> bool:
        """While this holds, uvicorn does not start the request."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return
            except httptools.HttpParserUpgrade as offer:
                if not self._should_upgrade():  # CONNECT, which the routes refuse
                    return
                data = self._head_without_offer() + data[offer.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own

    def _head_without_offer(self) -> bytes:
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.scope["http_version"].encode())
        headers = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join((start, *headers, b"", b""))
