"""The first diagnostics and page of margins after a fit, as a share of its time, and the report's size."""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import orjson

from benchmarks.problems import COVTYPE, DEFAULT_DATA, NAMED, Problem
from benchmarks.service import Service, live_service
from benchmarks.tables import markdown, setting

ROWS = 50_000
SHARE_ALLOWED, MEGABYTES_ALLOWED = 0.1, 2


def public(problem: Problem, folder: Path) -> dict[str, Any]:
    split = problem.load(folder)
    options = {"kernel": problem.kernel, "C": problem.C}
    return (
        {"X": split.X, "y": split.y} | options | ({"gamma": problem.gamma} if problem.kernel == "rbf" else {})
    )


def many_letters(folder: Path) -> dict[str, Any]:
    """letter has too few rows, so they are drawn again with noise."""
    body, random = public(NAMED["letter"], folder), np.random.default_rng(0)
    rows = random.integers(len(body["y"]), size=ROWS)
    X = body["X"][rows]
    return body | {"X": X + random.normal(0, 0.3, X.shape), "y": body["y"][rows]}


BODIES: dict[str, Callable[[Path], dict[str, Any]]] = {
    "w8a": partial(public, NAMED["w8a"]),
    "ijcnn1": partial(public, NAMED["ijcnn1"]),
    "covtype": partial(public, COVTYPE),
    "covtype, linear": partial(public, replace(COVTYPE, kernel="linear", C=1)),
    "letter with noise": many_letters,
}


def train(service: Service, body: bytes) -> Any:
    job = service.post("/train?wait=300", content=body, headers={"content-type": "application/json"})
    return job["model"]


def first_look(service: Service, model: Any) -> float:
    """Seconds, with the model's loading: nothing has asked for it yet."""
    start = time.perf_counter()
    for route in ("diagnostics", "margins"):
        service.http.get(f"/models/{model['id']}/{route}").raise_for_status()
    return time.perf_counter() - start


def measure(service: Service, name: str, folder: Path, repeats: int) -> tuple[dict[str, str], bool]:
    body = orjson.dumps(BODIES[name](folder), option=orjson.OPT_SERIALIZE_NUMPY)
    fits, looks = [], []
    for _ in range(repeats):
        model = train(service, body)
        fits.append(model["fit_seconds"])
        looks.append(first_look(service, model))
    again = first_look(service, model)
    megabytes = len(service.http.get(f"/models/{model['id']}/report").raise_for_status().content) / 1e6
    share, n_classes = median(looks) / median(fits), len(model["classes"])
    row = {
        "data": name,
        "rows": f"{model['n_rows']:,}",
        "machines": f"{n_classes * (n_classes - 1) // 2}",
        "fit, s": f"{median(fits):.2f}",
        "first look, ms": f"{1000 * median(looks):.0f}",
        "of the fit": f"{share:.1%}",
        "again, ms": f"{1000 * again:.0f}",
        "report, MB": f"{megabytes:.2f}",
    }
    return row, share < SHARE_ALLOWED and megabytes < MEGABYTES_ALLOWED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BODIES, default=list(BODIES))
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with live_service() as service:
        results = [measure(service, name, arguments.data, arguments.repeats) for name in arguments.only]
    print(setting(), markdown([row for row, _ in results]), sep="\n\n")
    if missed := [row["data"] for row, met in results if not met]:
        sys.exit(
            f"Over {SHARE_ALLOWED:.0%} of the fit's time, or {MEGABYTES_ALLOWED} MB: {'; '.join(missed)}"
        )


if __name__ == "__main__":
    main()
