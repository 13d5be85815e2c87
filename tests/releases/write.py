"""Writes a release's database, one exported model, its replies and its interface.

Usage: python -m tests.releases.write [FOLDER]. The folder is this release's own unless given.
"""

import csv
import io
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from svmd import __version__
from tests.releases.write_interface import write_interface
from tests.support.live import Server

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/svmd.sqlite"))
# Sentences for people, which a later release may reword.
WORDING = {"advice", "conditions", "detail", "message", "note", "reason", "verdict"}
LIBSVM_MODEL = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 3
rho 0.1
label 1 -1
probA -1.5
probB 0.1
nr_sv 2 1
SV
0.75 1:0.5 2:1
0.25 1:1 3:0.25
-1 2:-1 3:0.5
"""
LOGGED_IDS = ["first", "second"]
LIBSVM_RANGE = "x\n-1 1\n1 -3 3\n2 -2 4\n3 -4 2\n"


def customers(random, count):
    """Records with numbers, categories, dates, text and gaps."""
    words = ["refund", "late", "broken", "slow", "parcel", "order", "thanks", "quick", "great", "again"]
    records = []
    for _ in range(count):
        left = random.random() < 0.4
        record = {
            "spend": round(random.normal(30 if left else 50, 12), 2),
            "plan": str(
                random.choice(["basic", "plus", "pro"], p=[0.6, 0.3, 0.1] if left else [0.2, 0.3, 0.5])
            ),
            "joined": str(date(2024, 1, 1) + timedelta(days=int(random.integers(300)) + 100 * left)),
            "note": " ".join(random.choice(words[:7] if left else words[3:], size=6)),
        }
        gaps = {name: None for name in record if random.random() < 0.1}
        records.append(record | gaps | {"left": "yes" if left else "no"})
    return records


def blobs(random, count, classes):
    y = np.arange(count) % classes
    X = random.normal(size=(count, 3)) + 2 * np.c_[np.cos(y * 2), np.sin(y * 2), y / 2]
    return {"X": X.round(3).tolist(), "y": y.tolist()}


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def as_libsvm(random, count):
    lines = []
    for row in range(count):
        indices = np.sort(random.choice(20, size=4, replace=False)) + 1 + 10 * (row % 2)
        lines.append(f"{row % 2 * 2 - 1} " + " ".join(f"{j}:{random.random():.3f}" for j in indices))
    return "\n".join(lines)


def fill(server, random):
    """Stores the models, and gives rows that each can predict."""
    dataset = server.upload("/datasets/file", as_csv(customers(random, 60)), "customers.csv")
    table = {"dataset_id": dataset.raise_for_status().json()["id"], "target": "left"}
    two, four = blobs(random, 40, 2), blobs(random, 60, 4)

    server.train(table, name="table", text=["note"], kernel="linear", folds=3)
    server.train(table, name="table", text=["note"], probability=True, class_weight="balanced")
    server.http.put("/models/table@1/aliases/production").raise_for_status()
    server.train(four, name="classes", probability=True, scale="minmax")
    server.train(two, name="tuned", tune=True, C_grid=[1, 10], gamma_grid=[0.1, 1], folds=3)
    server.train(two, name="poly", kernel="poly", degree=2, coef0=1, loss="squared_hinge")
    server.train(two, name="sigmoid", kernel="sigmoid", gamma=0.05)
    server.train(blobs(random, 45, 3), name="boosted", algorithm="adaboost", rounds=6, depth=2)
    server.train(two, name="logistic", algorithm="logistic_regression", probability=True)
    server.train_file(as_libsvm(random, 40), "sparse.libsvm", name="sparse")
    server.train(two, name="nu", nu=0.4)
    server.train(four, name="ovr", multiclass="ovr", probability=True)
    numbers = {"task": "regression", "scale": "standard", "coverage": 0.8}
    server.train(four | numbers, name="regression", tune=True, C_grid=[1, 10], gamma_grid=[0.1], folds=3)
    server.train({"X": four["X"]}, name="anomaly", task="anomaly", folds=3)
    server.train(four, name="landmarks", landmarks=12)
    server.train(two, name="rule", folds=3, min_recall=0.9)
    tasted = [row | {"taste": random.normal(size=3).round(2).tolist()} for row in customers(random, 40)]
    reading = {"text": ["note"], "ngrams": 2, "date_parts": True, "keep_case": True}
    server.train({"records": tasted, "target": "left"} | reading, name="columns")
    server.predict("nu", two["X"][:2], ids=LOGGED_IDS)
    files = {"file": ("model", LIBSVM_MODEL), "range_file": ("range", LIBSVM_RANGE)}
    server.http.post("/models/import", files=files, data={"name": "imported"}).raise_for_status()

    inseparable = {"X": [[0], [0], [1], [1]], "y": [0, 1, 0, 1], "hard_margin": True}
    assert server.http.post("/train?wait=100", json=inseparable).json()["code"] == "not_separable"
    comparison = two | {"families": ["svm", "naive_bayes"], "folds": 2}
    assert server.http.post("/compare?wait=100", json=comparison).json()["status"] == "succeeded"

    records = {"records": [*customers(random, 7), customers(random, 1)[0] | {"plan": "unseen"}]}
    narrow = {"X": blobs(random, 8, 4)["X"]}
    wide = {"X": (random.random((4, 30)) * (random.random((4, 30)) < 0.2)).round(3).tolist()}
    names = ["classes", "tuned", "poly", "sigmoid", "boosted", "logistic", "imported", "landmarks", "rule"]
    rows = dict.fromkeys(["table@1", "table@production", "table"], records) | dict.fromkeys(names, narrow)
    return rows | {"sparse": wide, "columns": {"records": tasted[:5]}}


def requests(server, rows):
    """Each is a path, and a body if it is a POST."""
    for path in ("/models", "/jobs", "/datasets", "/models/table/aliases", "/models/table@1/weights"):
        yield path, None
    yield f"/datasets/{server.get('/datasets')['items'][0]['id']}", None
    yield "/models/table/evaluate", rows["table"]
    for model in ("nu", "ovr", "regression", "anomaly"):
        yield "/predict", {"model_id": model} | rows["classes"]
    yield "/feedback", {"model_id": "nu", "ids": LOGGED_IDS, "labels": [0, 1]}
    for model, body in rows.items():
        yield "/predict", {"model_id": model, "include_pairs": True} | body
        if model != "table@production":
            yield f"/models/{model}/diagnostics", None
            yield f"/models/{model}/support-vectors?limit=3", None
            yield f"/models/{model}/inputs", None
        if model not in ("table@production", "imported"):
            yield f"/models/{model}/margins?limit=3", None


def without_wording(fields):
    return {name: value for name, value in fields.items() if name not in WORDING}


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    write_interface(folder)
    with tempfile.TemporaryDirectory() as scratch, closing(Server(Path(scratch))) as server:
        rows = fill(server.ready(), np.random.default_rng(0))
        with (folder / "replies.jsonl").open("w") as replies:
            for path, body in requests(server, rows):
                response = server.http.request("POST" if body else "GET", path, json=body)
                reply = response.raise_for_status().json(object_hook=without_wording)
                print(json.dumps({"path": path, "body": body, "reply": reply}), file=replies)
        (folder / "table.svmd").write_bytes(
            server.http.get("/models/table/export").raise_for_status().content
        )

        server.process.terminate()
        server.process.wait(60)
        (folder / "svmd.sqlite").unlink(missing_ok=True)
        with closing(sqlite3.connect(Path(scratch) / "svmd.db")) as database:
            database.execute("PRAGMA page_size = 1024")  # most tables and indexes are nearly empty
            database.execute("VACUUM INTO ?", [str(folder / "svmd.sqlite")])


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / __version__)
