"""A damaged model file is refused with the reason. tests/system has the cases of random damage."""

import gzip
import re
from zipfile import ZIP_BZIP2

import numpy as np
import pytest

from tests.support.archives import (
    closed,
    importing_server,
    opened,
    unzipped,
    valid_files,
    zipped,
)
from tests.support.exchanging import (
    export,
    imported,
    try_import,
)
from tests.support.forms import trained
from tests.support.live import problem


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with importing_server(tmp_path_factory.mktemp("target")) as server:
        yield server


@pytest.fixture(scope="module")
def good(server):
    return valid_files(server)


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


SUMMARY, FACTS = ("model.json", "summary"), ("manifest.json", "facts")


@pytest.mark.parametrize(
    ("form", "path", "change", "reason"),
    [
        ("svr", (*SUMMARY, "task"), "anomaly", "has no coverage"),
        ("svr", (*SUMMARY, "classes"), [1, 2], "tells of classes"),
        ("svr", (*SUMMARY, "algorithm"), "adaboost", "'adaboost' for regression"),
        ("svr", (*SUMMARY, "parameters", "coverage"), None, "no metric of such a model"),
        ("svr", (*SUMMARY, "parameters", "multiclass"), "ovr", "its multiclass"),
        ("svr", (*SUMMARY, "scores", "metrics", "r2"), 1.5, "r2 is out of range"),
        ("svr", (*SUMMARY, "tuning", "metric"), "f1", "cannot be tuned for 'f1'"),
        ("svr", ("predictor.npz", *FACTS, "half_width"), -1.0, "half_width"),
        ("svr", ("predictor.npz", "betas"), np.ravel, "betas has the shape"),
        ("svr", ("held_out.npz", "values"), lambda a: a * np.nan, "values holds a value"),
        ("svr", ("sample.npz", "y"), np.negative, "another target"),
        ("one class", (*SUMMARY, "task"), "regression", "no metric of such a model"),
        ("one class", ("predictor.npz", "betas"), np.negative, "a coefficient is negative"),
        ("one class", ("diagnostics.npz", "weights"), np.zeros_like, "no row has weight"),
        ("nu-svc", (*SUMMARY, "parameters", "nu"), None, "another nu"),
        ("nu-svc", ("diagnostics.npz", "nu_costs"), lambda a: a[1:], "nu_costs has the shape"),
        ("ovr", (*SUMMARY, "parameters", "multiclass"), "ovo", "epsilon"),
        ("ovr", ("predictor.npz", "betas"), np.negative, "not of its row's class"),
        ("ovr", ("predictor.npz", "pair_norms"), np.negative, "pair_norms holds a value"),
        ("ovr", (*SUMMARY, "computed_on"), "abacus", "computed_on"),
        ("landmarks", (*SUMMARY, "parameters", "landmarks"), None, "other landmarks"),
        ("landmarks", ("model.json", "format"), 1, "holds no landmarks"),
        ("landmarks", ("diagnostics.npz", *FACTS, "certificates", 1, "landmarks"), None, "disagree"),
        ("landmarks", ("diagnostics.npz", "row_alphas"), np.negative, "row_alphas holds a value"),
        ("svr landmarks", ("diagnostics.npz", "row_betas"), np.ravel, "row_betas has the shape"),
    ],
)
def test_the_parts_of_every_form_must_agree(server, target, form, path, change, reason):
    node = tree = opened(export(server, trained(server, form)[0]))
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = change(node[path[-1]]) if callable(change) else change
    assert reason in problem(try_import(target, closed(tree)), 422, "invalid_model_file")["detail"]


@pytest.mark.parametrize("name", ["shift", "spread"])
def test_the_report_leaves_out_a_picture_that_overflows(target, good, name):
    tree = opened(good["svm"])
    tree["preparation.npz"]["spread"][:] = 1e10
    tree["preparation.npz"][name][:] = 1e308
    report = target.http.get(f"/models/{imported(target, closed(tree))['id']}/report")
    assert "their values are too large" in report.text


def test_a_model_without_rows_has_no_training_accuracy(target, good):
    (tree := opened(good["imported"]))["model.json"]["summary"]["training_accuracy"] = 0.5
    assert "no n_rows" in problem(try_import(target, closed(tree)), 422, "invalid_model_file")["detail"]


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
