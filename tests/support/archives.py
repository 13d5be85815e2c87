"""Valid model files, and ways to take an archive apart and put it together again."""

import io
import json
from contextlib import closing, contextmanager
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from tests.support.exchanging import (
    blobs,
    customers,
    export,
    imported,
    libsvm_text,
)
from tests.support.live import Server

MANIFEST = "manifest.json"
X, Y = blobs([1, 2], n=30, width=2)
MATRIX, TABLE = (
    ({"X": X.tolist()}, {"y": Y}),
    ({"records": [row for row in customers(45) if row["risk"] != "low"]}, {}),
)


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(file):
    with ZipFile(io.BytesIO(file)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def opened(file):
    """The archive as a tree of JSON values and arrays."""
    files = unzipped(file)
    tree = {"model.json": json.loads(files.pop("model.json"))}
    for name, content in files.items():
        tree[name] = arrays = dict(np.load(io.BytesIO(content)))
        arrays[MANIFEST] = json.loads(arrays[MANIFEST].tobytes())
    return tree


def closed(tree):
    files = {"model.json": json.dumps(tree["model.json"])}
    for name in tree.keys() - files.keys():
        manifest = np.frombuffer(json.dumps(tree[name].get(MANIFEST)).encode(), np.uint8)
        np.savez(file := io.BytesIO(), **tree[name] | {MANIFEST: manifest})
        files[name] = file.getvalue()
    return zipped(files)


@contextmanager
def importing_server(folder):
    with closing(Server(folder, workers=0, max_expanded_bytes=1 << 22)) as server:
        yield server.ready()


def valid_files(server):
    """An exported file of each kind. The table model takes TABLE, and the others MATRIX."""
    matrix, grids = MATRIX[0] | MATRIX[1], {"C_grid": [1, 4], "gamma_grid": [0.1, 1]}
    svm = server.train(matrix, scale="standard", probability=True, tune=True, folds=2, **grids)
    libsvm, ranges = export(server, svm, "libsvm"), export(server, svm, "libsvm-range")
    models = {
        "svm": svm,
        "sparse": server.train_file(libsvm_text(X, Y), kernel="poly"),
        "adaboost": server.train(matrix, algorithm="adaboost", rounds=4, depth=2),
        "logistic": server.train(matrix, algorithm="logistic_regression"),
        "table": server.train(TABLE[0], target="risk", text=["note"], kernel="linear"),
        "imported": imported(server, libsvm, ranges),
    }
    return {name: export(server, model) for name, model in models.items()} | {
        "libsvm": libsvm,
        "range": ranges,
    }
