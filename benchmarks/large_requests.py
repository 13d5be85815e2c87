"""One large request of each awkward shape, while /predict is asked for single rows. Needs Linux."""

import argparse
import gzip
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import product
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.peaks import MB
from benchmarks.service import Service, live_service
from benchmarks.tables import markdown, setting
from benchmarks.upload import predict_until, watch_server_peak

MILLISECONDS_ALLOWED, TIMES_ALLOWED, MB_ALLOWED = 250, 20, 32
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
MODELS: dict[str, dict[str, object]] = {
    "one": {"X": [[0], [1]], "y": [0, 1]},
    "two": {"X": [[0, 0], [3, 3]], "y": [0, 1]},
    "table": {"records": [{"a": "u", "y": 0}, {"a": "v", "y": 1}] * 5, "target": "y"},
}


@dataclass(frozen=True)
class Shape:
    """Each `@` in the template is filled with as many copies of its item. `#` in an item is a counter."""

    path: str
    template: bytes
    items: tuple[bytes, ...]
    status: int = 200
    separator: bytes = b","
    headers: dict[str, str] = field(default_factory=JSON.copy)
    pack: Callable[[bytes], bytes] = bytes

    def text(self, size: float) -> bytes:
        each = sum(len(item.replace(b"#", b"1234567") + self.separator) for item in self.items)
        count, text = int(size - 1000) // each, self.template
        for item in self.items:
            if b"#" in item:
                copies = self.separator.join(
                    [item.replace(b"#", b"%d" % (1_000_000 + n)) for n in range(count)]
                )
            else:
                copies = (item + self.separator) * (count - 1) + item
            text = text.replace(b"@", copies, 1)
        return text.replace(b"$", b"%d" % count, 1)


def predict(model: str, rows: bytes, item: bytes, status: int = 200, separator: bytes = b",") -> Shape:
    return Shape("/predict", b'{"model_id":"%s",%s}' % (model.encode(), rows), (item,), status, separator)


def infer(model: str, tensor: bytes, item: bytes) -> Shape:
    return Shape(f"/v2/models/{model}/infer", b'{"inputs":[{%s,"data":[@]}]}' % tensor, (item,))


def upload(path: str, header: bytes, lines: bytes, pack: Callable[[bytes], bytes] = bytes) -> Shape:
    part = b'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    fields = part % (b"model_id", b"two") if path == "/predict/file" else b""

    def form(file: bytes) -> bytes:
        return fields + part % (b"file", pack(file)) + b"--b--\r\n"

    return Shape(path, header + b"@", (lines,), separator=b"\n", headers=FORM, pack=form)


LABELLED = b'{"X":[@],"y":[@]}', (b"[1],[2]", b"0,1")
RECORDS = b'{"records":[@],"target":"y"}', (b'{"a":1,"y":0},{"a":2,"y":1}',)
MATRIX = b'"name":"X","datatype":"FP64","shape":[$,2]'
SHAPES = {
    "predict, rows of two": predict("two", b'"X":[@]', b"[1,2]"),
    "predict, rows of one": predict("one", b'"X":[@]', b"[1]"),
    "predict, one long row": predict("one", b'"X":[[@]]', b"1", 422),
    "predict, a flat list": predict("one", b'"X":[@]', b"1", 422),
    "predict, a bad last row": predict("two", b'"X":[@,[1,null]]', b"[1,2]", 422),
    "predict, cut short": predict("two", b'"X":[@', b"[1,2]", 400),
    "predict, an unknown field": predict("two", b'"x":[@]', b"[[]]", 422),
    "predict, records": predict("one", b'"records":[@]', b'{"x0":1}'),
    "predict, numbers as text": predict("one", b'"records":[@]', b'{"x0":"#"}'),
    "predict, one gap": predict("one", b'"records":[{"x0":null},@]', b'{"x0":#}'),
    "predict, categories": predict("table", b'"records":[@]', b'{"a":"u"}'),
    "predict, empty records": predict("one", b'"records":[@]', b"{}", 422),
    "predict, one long string": predict("table", b'"records":[{"a":"@"}]', b"ab", separator=b" "),
    "predict, many keys": predict("one", b'"records":[{"x0":1,@}]', b'"#":1'),
    "predict, one nested cell": predict("table", b'"records":[{"a":[@]}]', b"[[]]", 422),
    "v2, rows of two": infer("two", MATRIX, b"[1,2]"),
    "v2, flat": infer("two", MATRIX, b"1,2"),
    "v2, strings": infer("table", b'"name":"a","datatype":"BYTES","shape":[$]', b'"u"'),
    "v2, gzip": replace(
        infer("two", MATRIX, b"1,2"), headers={"Content-Encoding": "gzip"}, pack=gzip.compress
    ),
    "train, rows of one": Shape("/train?wait=0", *LABELLED, 202),
    "train, records": Shape("/train?wait=0", *RECORDS, 202),
    "train, bad weights": Shape("/train", b'{"sample_weight":[@],"C_grid":[@]}', (b"-1", b"0"), 422),
    "compare, rows of one": Shape("/compare?wait=0", *LABELLED, 202),
    "dataset, rows of one": Shape("/datasets", *LABELLED),
    "dataset, nested cells": Shape("/datasets", b'{"records":[@]}', (b'{"a":[[],[],[],[]]}',)),
    "evaluate, rows of one": Shape("/models/one/evaluate", *LABELLED),
    "explain, too many rows": Shape("/models/one/explain", b'{"X":[@]}', (b"[1]",), 422),
    "file, predict CSV": upload("/predict/file", b"x0,x1\n", b"1,2"),
    "file, JSON Lines": upload("/datasets/file", b"", b'{"a":1,"b":"x"}'),
    "file, LIBSVM": upload("/datasets/file", b"", b"1 1:1 2:2\n0 1:2"),
    "file, gzipped JSON Lines": upload("/datasets/file", b"", b'{"a":1,"b":"x"}', gzip.compress),
}


@dataclass(frozen=True)
class Result:
    seconds: float
    worst_milliseconds: float
    added_mb: float
    size_mb: float

    @property
    def fits_memory(self) -> bool:
        return self.added_mb <= TIMES_ALLOWED * self.size_mb + MB_ALLOWED


def train_models(service: Service) -> None:
    for name, body in MODELS.items():
        service.post("/train", json=body | {"name": name})


def send(service: Service, shape: Shape, body: bytes) -> None:
    headers = shape.headers | {"Idempotency-Key": str(uuid4())}  # hashing the body takes memory too
    with service.http.stream("POST", shape.path, content=body, headers=headers) as response:
        if response.status_code != shape.status:
            raise RuntimeError(f"{shape.path} answered {response.status_code}: {response.read()[:500]!r}")
        for _ in response.iter_raw():
            pass


def measure(service: Service, shape: Shape, megabytes: float) -> Result:
    """`service` is new, so that no freed memory is reused. It has the models, and no training process."""
    text = shape.text(megabytes * MB)
    body = shape.pack(text)
    added_mb, started = watch_server_peak(service, "one"), time.perf_counter()
    with ThreadPoolExecutor(1) as sender:
        sending = sender.submit(send, service, shape, body)
        waits = predict_until(sending.done, service, "one")
        sending.result()
    seconds = time.perf_counter() - started
    return Result(seconds, max(waits), added_mb(), len(text) / MB)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_requests", description=__doc__)
    parser.add_argument("--megabytes", nargs="+", type=float, default=[1, 32], help="the sizes of body")
    parser.add_argument("--shapes", nargs="+", default=[""], help="parts of the names of shapes")
    arguments = parser.parse_args()
    if sys.platform != "linux":
        parser.error("peak memory is read from /proc, which needs Linux")

    print(setting("pydantic"), end="\n\n", flush=True)
    rows, is_within = [], True
    with TemporaryDirectory(prefix="svmd-benchmark-") as folder:
        url = f"sqlite:///{folder}/svmd.db"
        with live_service(database_url=url) as trainer:
            train_models(trainer)
        for name, megabytes in product(SHAPES, arguments.megabytes):
            if not any(part in name for part in arguments.shapes):
                continue
            with live_service(workers=0, database_url=url) as service:
                result = measure(service, SHAPES[name], megabytes)
            is_within &= result.worst_milliseconds < MILLISECONDS_ALLOWED
            is_within &= result.fits_memory or name.startswith("file")
            rows.append(
                {
                    "request": f"{name}, {megabytes:g} MB",
                    "s": f"{result.seconds:.1f}",
                    "worst one-row /predict, ms": f"{result.worst_milliseconds:.0f}",
                    "added peak, MB": f"{result.added_mb:.0f} ({result.added_mb / result.size_mb:.1f}×)",
                }
            )
            print(*rows[-1].values(), sep="  ", file=sys.stderr)
    print(markdown(rows))
    if not is_within:
        sys.exit(f"A wait was over {MILLISECONDS_ALLOWED} ms, or a body took over {TIMES_ALLOWED}× its size.")


if __name__ == "__main__":
    main()
