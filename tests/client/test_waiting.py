"""Progress, Ctrl-C, retries and keys. A proxy of our own stands between the client and a real server."""

import io
import signal
import socket
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import svmd
from tests.support.live import LINE, endless


class Proxy(BaseHTTPRequestHandler):
    """Each request takes the next of the server's `faults`, and is passed on once there are none."""

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((time.monotonic(), self.headers))
        (self.server.faults.pop(0) if self.server.faults else Proxy.relay)(self)

    do_GET = do_POST = do_DELETE = handle_any

    def forward(self):
        return self.server.http.request(
            self.command, self.path, content=self.body, headers=dict(self.headers)
        )

    def relay(self, share=1):
        reply = self.forward()
        self.answer(reply.status_code, reply.headers, reply.content[: int(share * len(reply.content))])

    def answer(self, status, headers=None, content=b""):
        self.send_response_only(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def proxy(server, monkeypatch):
    monkeypatch.setattr("svmd.client.transport.FIRST_PAUSE_SECONDS", 0.01)
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.http, proxy.faults, proxy.seen = server.http, [], []
        proxy.url = f"127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        with svmd.Client(proxy.url, retries=2, trust_env=False) as proxy.client:
            yield proxy
        proxy.shutdown()


@pytest.fixture
def ctrl_c():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background run ignores SIGINT
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, earlier)


def statuses(client, name):
    return [job.status for job in client.list_jobs(brief=True) if job.name == name]


def train_endlessly(client, **options):
    body = endless(**options)
    return client.train(body.pop("X"), **body)


def test_ctrl_c_cancels_the_job(client, ctrl_c):
    with pytest.raises(KeyboardInterrupt, match="was cancelled"):
        train_endlessly(client, name="ctrl-c", progress=lambda job: job.status == "running" and ctrl_c())
    assert statuses(client, "ctrl-c") == ["cancelled"]


def test_ctrl_c_cancels_a_job_whose_id_has_not_arrived(proxy, ctrl_c):
    proxy.faults = [lambda request: (request.forward(), ctrl_c())]
    with pytest.raises(KeyboardInterrupt):
        train_endlessly(proxy.client, name="early-ctrl-c")
    assert statuses(proxy.client, "early-ctrl-c") == ["cancelled"]


def test_a_job_that_someone_else_cancels_is_an_error(client):
    with pytest.raises(svmd.SvmdError, match="job_cancelled"):
        train_endlessly(client, progress=client.cancel_job)


@pytest.mark.parametrize(
    ("place", "progress", "drawn_on"),
    [
        ("script", None, None),
        ("script", True, "stderr"),
        ("terminal", None, "stderr"),
        ("terminal", False, None),
        ("notebook", None, "stdout"),
    ],
)
def test_a_bar_is_drawn_only_for_a_person(client, monkeypatch, place, progress, drawn_on):
    streams = {"stdout": io.StringIO(), "stderr": io.StringIO()}
    streams["stderr"].isatty = lambda: place == "terminal"
    shell = SimpleNamespace(kernel=object()) if place == "notebook" else None
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    for name, stream in streams.items():
        monkeypatch.setattr(sys, name, stream)
    client.train(LINE["X"], LINE["y"], progress=progress)
    written = {name: text.split()[0] for name, stream in streams.items() if (text := stream.getvalue())}
    assert written == ({drawn_on: "Training"} if drawn_on else {})


def test_lost_replies_make_one_of_each(proxy, customers):
    client = proxy.client
    lost = [Proxy.forward, lambda request: (request.forward(), request.answer(504))]
    proxy.faults = [*lost]
    model = client.train(customers, "churn", name="lost")
    assert statuses(client, "lost") == ["succeeded"]
    archive, proxy.faults = model.export(), [*lost]
    client.import_model(io.BytesIO(archive), name="lost")
    assert len(client.list_models("lost")) == 2
    proxy.faults = [*lost]
    client.create_dataset(customers, name="lost")
    assert [each.name for each in client.list_datasets()].count("lost") == 1


def test_the_callers_key_makes_a_second_run_harmless(client, customers):
    first, second = (client.train(customers, "churn", idempotency_key="nightly") for _ in range(2))
    assert first.id == second.id


def test_a_download_that_is_cut_short_is_written_once(proxy, churn, customers):
    churn.predict(customers, to=(whole := io.BytesIO()))
    proxy.faults = [lambda request: request.relay(share=0.5)]
    proxy.client.predict(churn, customers, to=(retried := io.BytesIO()))
    assert (retried.getvalue(), len(proxy.seen)) == (whole.getvalue(), 2)


def test_a_delete_that_may_have_happened_is_not_repeated(proxy):
    proxy.faults = [Proxy.forward]
    with pytest.raises(svmd.SvmdError, match=r"unreachable: The connection .* was lost"):
        proxy.client.delete_model("nothing@1")
    assert len(proxy.seen) == 1


def test_retry_after_is_respected(proxy):
    proxy.faults = [lambda request: request.answer(429, {"Retry-After": "1"})]
    proxy.client.list_models(limit=1)
    (first, _), (second, _) = proxy.seen
    assert second - first >= 1

    tomorrow = format_datetime(datetime.now(UTC) + timedelta(1), usegmt=True)
    proxy.faults = [lambda request: request.answer(503, {"Retry-After": tomorrow})]
    with pytest.raises(svmd.SvmdError, match="503"):
        proxy.client.list_models()
    assert len(proxy.seen) == 3


def test_a_job_outlives_an_outage_that_uses_up_the_retries(proxy):
    job = proxy.client.train(LINE["X"], LINE["y"], wait=False)
    running = job.model_copy(update={"status": "running"}).model_dump_json().encode()
    proxy.faults = [lambda request: request.answer(200, content=running)]
    proxy.faults += [lambda request: request.answer(502, content=b"<h1>Bad Gateway</h1>")] * 3
    with pytest.raises(svmd.SvmdError, match=rf"(?s)unexpected_reply.*502.*client\.wait\('{job.id}'\)"):
        proxy.client.wait(job)
    assert proxy.client.wait(job).classes == [0, 1]


@pytest.mark.parametrize("content", [b"<html>Sign in</html>", b'{"id": 1}'])
def test_another_programs_reply_is_an_error(proxy, content):
    for call in (proxy.client.get_model, proxy.client.export_model):
        proxy.faults = [lambda request: request.answer(200, content=content)]
        with pytest.raises(svmd.SvmdError, match="unexpected_reply"):
            call("demo")


def test_a_server_that_is_down_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with (
            svmd.Client(f"http://me:secret@{address}", retries=0, trust_env=False) as client,
            pytest.raises(svmd.SvmdError, match=f"unreachable: Cannot connect to http://{address} "),
        ):
            client.list_models()


def test_the_url_and_key_come_from_the_environment(proxy, monkeypatch):
    monkeypatch.setenv("SVMD_URL", proxy.url)
    monkeypatch.setenv("SVMD_API_KEY", "from-the-environment\n")
    for key in (None, "given", ""):
        with svmd.Client(key=key, trust_env=False) as client:
            client.list_models(limit=0)
    sent = [headers["Authorization"] for _, headers in proxy.seen]
    assert sent == ["Bearer from-the-environment", "Bearer given", None]
    with pytest.raises(ValueError, match="header cannot"):
        svmd.Client(key="two\nlines")
