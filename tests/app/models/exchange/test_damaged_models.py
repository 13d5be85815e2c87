"""A damaged file is refused and stores nothing, or else it makes a model that every route can serve."""

import gzip
import io
import json
import os
import random
import re
from contextlib import closing
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from tests.support.exchanging import (
    ask_everything,
    blobs,
    customers,
    export,
    imported,
    libsvm_text,
    try_import,
)
from tests.support.live import Server, problem

TRIALS = int(os.environ.get("DAMAGE_TRIALS", "40"))  # raise it for a deeper search
MANIFEST = "manifest.json"
MARKUP = '"><script>alert(1)</script>'
NUMBERS = [0, -1, 1, 2, 7, 10**6, 1 << 40, 10**400, 0.5, 1e-320, 1e-200, 1e149, -1e149, 1e308, np.nan, np.inf]
VALUES = [*NUMBERS, None, True, "", "rbf", "text", "\ud800", "\0", MARKUP, [], [[]], {}]
WORDS = [
    *map(str, NUMBERS),
    "",
    "1e99",
    "-1e99",
    "1:1",
    "9:1e99",
    "3:1e-320",
    "4999999:1",
    ":",
    "SV",
    "\n",
    MARKUP,
]
X, Y = blobs([1, 2], n=30, width=2)
MATRIX, TABLE = (
    ({"X": X.tolist()}, {"y": Y}),
    ({"records": [row for row in customers(45) if row["risk"] != "low"]}, {}),
)


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("target"), workers=0, max_expanded_bytes=1 << 22)) as server:
        yield server.ready()


@pytest.fixture(scope="module")
def good(server):
    """Sound files, each with the rows and labels that its model takes."""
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


def places(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node[:3]):
        yield node, key, (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


def damage_array(array, chance):
    if chance.random() < 0.25 or not array.size:
        others = [array[:-1], array[:0], array[::-1], array.T, array[None], np.concatenate([array, array])]
        return chance.choice([*others, *(array.astype(kind) for kind in (object, "f4", "i1", bool, str))])
    array, values = array.copy(), [each for each in NUMBERS if each != 10**400]
    with np.errstate(all="ignore"):
        array.flat[chance.choice([chance.randrange(array.size), slice(None)])] = np.array(
            chance.choice(values)
        ).astype(array.dtype)
    return array


def damage_tree(tree, chance):
    """Gives the place of the damage."""
    found, of_arrays = [place for place in places(tree) if len(place[2]) > 1], chance.random() < 0.5
    node, key, path = chance.choice([p for p in found if isinstance(p[0][p[1]], np.ndarray) == of_arrays])
    if chance.random() < 0.1:
        del node[key]
    elif of_arrays:
        with np.errstate(all="ignore"):
            node[key] = damage_array(node[key], chance)
    else:
        alike = {str: [MARKUP, "", "\0"], int: NUMBERS[:7], float: NUMBERS}.get(type(node[key]), VALUES)
        node[key] = chance.choice(chance.choice([alike, alike, VALUES]))
    return path


def check(target, file, asking, place, range_file=None):
    """Whether it was imported."""
    stored = "SELECT (SELECT count(*) FROM models), (SELECT count(*) FROM chunks)"
    before, response = target.sql(stored), try_import(target, file, range_file)
    if response.status_code != 200:
        assert response.status_code in (413, 422), (place, target.log()[-1500:])
        assert target.sql(stored) == before
        return False
    model = response.json()
    for route, reply in ask_everything(target, model, *asking).items():
        assert reply.status_code in (200, 422), (place, route, target.log()[-1500:])
        assert "<script" not in reply.text or route != "report", place
        assert route == "report" or not re.search(r"[:,\[]-?(NaN|Infinity)", reply.text), (place, route)
    for file_format in ("libsvm", "libsvm-range", "onnx"):
        reply = target.http.get(f"/models/{model['id']}/export?format={file_format}")
        assert reply.status_code in (200, 422), (place, file_format, target.log()[-1500:])
    return True


@pytest.mark.parametrize("kind", ["svm", "sparse", "adaboost", "logistic", "table", "imported"])
def test_an_archive_with_any_one_thing_wrong(target, good, kind):
    imported(target, closed(opened(good[kind])))
    for seed in range(TRIALS // 4):
        place = damage_tree(tree := opened(good[kind]), random.Random(f"{kind} {seed}"))
        check(target, closed(tree), TABLE if kind == "table" else MATRIX, (seed, place))


def test_an_archive_with_wrong_bytes(target, good):
    for seed in range(3 * TRIALS):
        chance, files = random.Random(seed), unzipped(good["svm"])
        name = chance.choice([None, *sorted(files.keys() - {"model.json"})])
        data = bytearray(files.get(name, good["svm"]))
        at = chance.randrange(len(data))
        data[at : chance.choice([at + 1, at + 4, None])] = chance.randbytes(chance.choice([0, 1, 4]))
        file = zipped(files | {name: data}) if name else bytes(data)
        if (response := try_import(target, file)).status_code == 200:  # such as in a date, which has no sum
            assert unzipped(export(target, response.json())) == unzipped(
                export(target, imported(target, good["svm"]))
            )
        else:
            assert response.status_code in (413, 422), (seed, target.log()[-1500:])


@pytest.mark.parametrize("which", ["libsvm", "range"])
def test_a_libsvm_file_with_any_one_word_wrong(target, good, which):
    for seed in range(TRIALS):
        chance, words = random.Random(seed), re.split(r"([ \n:])", good[which].decode())
        at = chance.randrange(0, min(len(words), chance.choice([70, 1000])), 2)
        words[at] = chance.choice(WORDS)
        files = good | {which: "".join(words)}
        check(target, files["libsvm"], MATRIX, (seed, at, words[at]), files["range"])


def test_a_libsvm_file_that_is_cut_anywhere_is_refused(target, good):
    for end in range(0, len(good["libsvm"]), 29):
        problem(try_import(target, good["libsvm"][:end]), 422, "invalid_model_file")


@pytest.mark.parametrize(
    ("kind", "part", "name", "change", "reason"),
    [
        ("svm", "vectors", "support_vectors", lambda a: a.astype(object), "not a plain array"),
        ("svm", "predictor", "alphas", lambda a: a * np.nan, "alphas holds a value"),
        ("svm", "predictor", "intercepts", lambda a: a[1:], "intercepts has the shape (0,)"),
        ("svm", "preparation", "spread", lambda a: a * 0, "not positive"),
        ("svm", "diagnostics", "y", lambda a: a * 0, "a class has no row"),
        ("sparse", "vectors", "support_vectors.indices", lambda a: a + 10**6, "sparse matrix"),
        ("sparse", "sample", "X.indptr", lambda a: np.where(a == 4, 10**6, a), "sparse matrix"),
        ("adaboost", "predictor", "steps", lambda a: -a, "steps holds a value"),
        ("adaboost", "predictor", "steps", lambda a: np.minimum(a, 1), "no parent, or two"),
        ("adaboost", "predictor", "features", lambda a: a + 2, "features holds a value"),
        ("adaboost", "predictor", "thresholds", np.zeros_like, "a leaf has a threshold"),
    ],
)
def test_a_refusal_names_the_fault(target, good, kind, part, name, change, reason):
    tree = opened(good[kind])
    tree[f"{part}.npz"][name] = change(tree[f"{part}.npz"][name])
    assert reason in problem(try_import(target, closed(tree)), 422, "invalid_model_file")["detail"]


@pytest.mark.parametrize("name", ["shift", "spread"])
def test_the_report_leaves_out_a_picture_that_overflows(target, good, name):
    tree = opened(good["svm"])
    tree["preparation.npz"]["spread"][:] = 1e10
    tree["preparation.npz"][name][:] = 1e308
    report = target.http.get(f"/models/{imported(target, closed(tree))['id']}/report")
    assert "their values are too large" in report.text


def test_no_claimed_size_is_believed(target, good):
    files, zeros = unzipped(good["svm"]), bytes(5 << 20)
    inner = unzipped(files["sample.npz"])
    huge = inner | {"X.npy": inner["X.npy"].replace(b"(30, 2), }" + b" " * 9, b"(30000000000, 2), }")}
    response = try_import(target, zipped(files | {"sample.npz": zipped(huge)}))
    assert "size that it claims" in problem(response, 422, "invalid_model_file")["detail"]
    for bomb in (zeros, zipped(inner | {"X.npy": zeros})):
        problem(try_import(target, zipped(files | {"sample.npz": bomb})), 413, "file_too_large")
    problem(try_import(target, gzip.compress(zeros)), 413, "file_too_large")
    problem(try_import(target, zipped(files, ZIP_BZIP2)), 422, "invalid_model_file")
    for key, code in (("nr_class", "too_many_classes"), ("total_sv", "invalid_model_file")):
        problem(
            try_import(target, re.sub(f"{key} .*", f"{key} 2000000000", good["libsvm"].decode())), 422, code
        )


def test_a_centre_may_not_fill_sparse_rows_past_the_limit(server, target):
    model = server.train_file("1 1:1\n2 1000:1\n")
    (tree := opened(export(server, model)))["predictor.npz"]["centre"][:] = 1
    problem(try_import(target, closed(tree)), 413, "file_too_large")


def test_a_newer_format_asks_for_an_upgrade(target):
    response = try_import(target, zipped({"model.json": '{"format": 99}', "future.bin": ""}))
    assert "format 99" in problem(response, 422, "newer_model_file")["detail"]


def test_the_range_file_of_another_model_is_refused(target, good):
    refused = problem(try_import(target, good["libsvm"], "x\n-1 1\n1 0 5\n"), 422, "invalid_model_file")
    assert (refused["field"], "lacks feature 2" in refused["detail"]) == ("range_file", True)
