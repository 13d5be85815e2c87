"""Exports and imports, checked against LIBSVM's own programs."""

import gzip
import shutil
import subprocess

import numpy as np
import pytest

from tests.support.exchanging import (
    ask_everything,
    blobs,
    export,
    imported,
    libsvm_text,
    try_import,
)
from tests.support.live import problem

KERNELS = [
    ({"kernel": "linear"}, "-t 0"),
    ({"kernel": "poly", "gamma": 0.3, "degree": 2, "coef0": 1}, "-t 1 -g 0.3 -d 2 -r 1"),
    ({"kernel": "rbf", "gamma": 0.3}, "-t 2 -g 0.3"),
    ({"kernel": "sigmoid", "gamma": 0.05, "coef0": -0.2}, "-t 3 -g 0.05 -r -0.2"),
]
LABELS = [[-1, 1], [7, 2], [30, -4, 12, 5]]
# Each machine's value is −rho plus the first feature, so at 0 the three classes get a vote each.
TIED = """svm_type c_svc
kernel_type linear
nr_class 3
total_sv 2
rho {}
label 5 9 1
nr_sv 1 1 0
SV
1 1 1:1
0 1 1:1
"""


class Libsvm:
    def __init__(self, folder):
        self._folder = folder

    def train(self, rows, options):
        self._run(f"svm-train -q {options} rows out", rows=rows)
        return self._read("out")

    def predict(self, model, rows):
        self._run("svm-predict -q rows model out", rows=rows, model=model)
        return [float(line) for line in self._read("out").split()]

    def flag(self, model, rows):
        return [{1: "normal", -1: "anomaly"}[label] for label in self.predict(model, rows)]

    def probabilities(self, model, rows):
        """In the order of the sorted classes."""
        self._run("svm-predict -q -b 1 rows model out", rows=rows, model=model)
        labels, *lines = (line.split()[1:] for line in self._read("out").splitlines())
        return np.array(lines, float)[:, np.argsort(np.array(labels, int))]

    def fit_ranges(self, rows, options=""):
        return self._run(f"svm-scale {options} -s out rows", rows=rows), self._read("out")

    def scale(self, ranges, rows):
        return self._run("svm-scale -r ranges rows", rows=rows, ranges=ranges)

    def _run(self, command, **files):
        for name, content in files.items():
            (self._folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return subprocess.run(command.split(), cwd=self._folder, check=True, capture_output=True).stdout

    def _read(self, name):
        return (self._folder / name).read_text()


@pytest.fixture
def libsvm(tmp_path):
    if not shutil.which("svm-train"):
        pytest.skip("needs LIBSVM's programs, as in Debian's libsvm-tools")
    return Libsvm(tmp_path)


def new_rows(width=4, n=400):
    X = np.random.default_rng(1).normal(scale=1.5, size=(n, width)).round(3)
    return X, libsvm_text(X, [0] * n)


def predict_text(server, model, rows):
    return [int(row["prediction"]) for row in server.predict_file(model["id"], rows, format="libsvm")]


def pair_values(server, model, X):
    return np.array(server.predict(model["id"], X.tolist(), include_pairs=True)["pair_decision_values"])


@pytest.mark.parametrize("labels", LABELS[1:])
@pytest.mark.parametrize("options", [*(options for options, _ in KERNELS), {"landmarks": 25, "C": 10}])
def test_libsvm_predicts_as_the_exported_model_does(server, libsvm, labels, options):
    (X, y), (new, rows) = blobs(labels), new_rows()
    model = server.train({"X": X.tolist(), "y": y}, probability=True, **options)
    file, ours = export(server, model, "libsvm"), server.predict(model["id"], new.tolist())
    assert libsvm.predict(file, rows) == ours["predictions"]
    # LIBSVM stops coupling early.
    np.testing.assert_allclose(libsvm.probabilities(file, rows), ours["probabilities"], atol=0.005)
    back = imported(server, file)
    assert back["n_support"] == model["n_support"]
    np.testing.assert_allclose(pair_values(server, back, new), pair_values(server, model, new), atol=1e-6)
    distances = np.array([server.predict(back["id"], new.tolist())["distances"], ours["distances"]], float)
    np.testing.assert_allclose(*distances, atol=1e-5)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("flags", [*(flags for _, flags in KERNELS), "-s 1 -n 0.4"])
def test_an_imported_model_predicts_as_libsvm_does(server, libsvm, labels, flags):
    file, (new, rows) = libsvm.train(libsvm_text(*blobs(labels)), f"-b 1 {flags}"), new_rows()
    model = imported(server, file)
    assert (model["classes"], model["features"]) == (sorted(labels), ["1", "2", "3", "4"])
    ours = server.predict(model["id"], new.tolist())
    assert ours["predictions"] == libsvm.predict(file, rows) == predict_text(server, model, rows)
    np.testing.assert_allclose(libsvm.probabilities(file, rows), ours["probabilities"], atol=0.005)
    assert libsvm.predict(export(server, model, "libsvm"), rows) == ours["predictions"]
    assert (
        server.predict(imported(server, export(server, model))["id"], new.tolist())
        | {"model_id": model["id"]}
        == ours
    )


@pytest.mark.parametrize(("rho", "winner"), [("-1 1 -1", 5), ("1 -1 1", 5), ("0 0 0", 1)])
def test_ties_and_zeros_go_as_in_libsvm(server, libsvm, rho, winner):
    file = TIED.format(rho)
    model = imported(server, gzip.compress(file.replace("\n", " \r\n").encode()))
    assert server.predict(model["id"], [[0]])["predictions"] == libsvm.predict(file, "0 1:0\n") == [winner]


def test_a_row_on_the_boundary_keeps_its_class_when_exported(server, libsvm):
    model = server.train({"X": [[-1], [1]], "y": [3, 8]}, kernel="linear")
    assert server.predict(model["id"], [[0]])["decision_values"] == [0]
    assert libsvm.predict(export(server, model, "libsvm"), "0 1:0\n") == [3]


def test_a_linear_model_of_wild_features_is_exported_exactly(server, libsvm):
    (X, y), units = blobs([1, 2, 3]), np.array([1e6, 1, 1e-2, 1e4])
    model = server.train({"X": (X * units).tolist(), "y": y}, kernel="linear", C=100)
    new, file = new_rows()[0] * units, export(server, model, "libsvm")
    ours = server.predict(model["id"], new.tolist())["predictions"]
    assert libsvm.predict(file, libsvm_text(new, [0] * len(new))) == ours


@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
@pytest.mark.parametrize("source", ["matrix", "table", 0, 1])
def test_the_range_file_scales_as_the_model_does(server, libsvm, scale, source):
    def roughen(X):
        return np.where(abs(X) < 0.5, 0, X + 1) * [100, 1, 0.01, 1, 5]

    (X, y), new = blobs([1, 2, 3], width=5), roughen(new_rows(width=5)[0])
    X, first = roughen(X), 0 if source == 0 else 1
    X[:, 3] = 2
    if source == "matrix":
        model = server.train({"X": X.tolist(), "y": y}, scale=scale)
    elif source == "table":
        X, new = np.delete(X, 3, axis=1), np.delete(new, 3, axis=1)
        records = [dict(zip("abcdy", [*x, own], strict=True)) for x, own in zip(X.tolist(), y, strict=True)]
        model = server.train({"records": records}, target="y", scale=scale)
    else:
        model = server.train_file(libsvm_text(X, y, first), scale=scale)
    file, ranges = export(server, model, "libsvm"), export(server, model, "libsvm-range")
    scaled = libsvm.scale(ranges, libsvm_text(new, [0] * len(new), first))
    assert libsvm.predict(file, scaled) == server.predict(model["id"], new.tolist())["predictions"]
    back = imported(server, file, ranges)
    np.testing.assert_allclose(pair_values(server, back, new), pair_values(server, model, new), atol=1e-9)


@pytest.mark.parametrize("limits", ["", "-l 0", "-l -3 -u 2"])
def test_with_its_range_file_an_imported_model_takes_unscaled_rows(server, libsvm, limits):
    (X, y), (new, rows) = blobs([4, 1, 2], width=6), new_rows(width=7)
    X = np.where(abs(X) < 1.8, 0, abs(X))
    X[:, 2] = 5  # svm-scale drops it, as it does the seventh
    scaled, ranges = libsvm.fit_ranges(libsvm_text(X, y), limits)
    file = libsvm.train(scaled, "-c 10")
    model, expected = imported(server, file, ranges), libsvm.predict(file, libsvm.scale(ranges, rows))
    assert len(set(expected)) > 1
    assert server.predict(model["id"], new.tolist())["predictions"] == expected
    assert predict_text(server, model, rows) == expected
    again = libsvm.scale(export(server, model, "libsvm-range"), rows)
    assert libsvm.predict(export(server, model, "libsvm"), again) == expected


@pytest.mark.parametrize("flags", ["-t 0", "-t 1 -r 1", "-t 2 -g 0.02 -c 9"])
@pytest.mark.parametrize("least", [0, 2])
def test_rows_may_be_wider_or_narrower_than_the_model(server, libsvm, flags, least):
    (X, y), new = blobs([2, 1, 3], width=30), new_rows(width=45)[0]
    X[abs(X) < least] = 0
    file = libsvm.train(libsvm_text(X, y), flags)
    model = imported(server, file)
    for width in (10, 45):
        rows = libsvm_text(new[:, :width], [0] * len(new))
        assert predict_text(server, model, rows) == libsvm.predict(file, rows)
    wide = server.predict(model["id"], new.tolist())
    assert wide["predictions"] == libsvm.predict(file, rows)
    assert wide["warnings"][0]["code"] == "unseen_features"
    narrow = {"model_id": model["id"], "X": new[:, :10].tolist()}
    problem(server.http.post("/predict", json=narrow), 422, "wrong_feature_count")

    explained = server.http.post(f"/models/{model['id']}/explain", json={"X": new[:1].tolist()})
    assert explained.status_code == (422 if "-t 2" in flags else 200)
    whole = imported(server, file, n_features=45)
    np.testing.assert_allclose(pair_values(server, whole, new), pair_values(server, model, new), atol=1e-9)
    problem(try_import(server, file, n_features=29), 422, "invalid_value")


def test_huge_indices_stay_sparse_both_ways(server, libsvm):
    def spread_out(rows):
        return rows.replace(" 4:", " 4000000:").replace(" 5:", " 4500000:")

    training, rows = spread_out(libsvm_text(*blobs([1, 2]))), spread_out(new_rows(width=5)[1])
    file = libsvm.train(training, "")
    model = imported(server, file)
    assert model["features"] == ["1", "2", "3", "4000000"]
    assert predict_text(server, model, rows) == libsvm.predict(file, rows)
    ours = server.train_file(training)
    assert libsvm.predict(export(server, ours, "libsvm"), training) == predict_text(server, ours, training)


@pytest.mark.parametrize("flags", ["-t 0", "-t 2 -b 1", "-t 3"])
@pytest.mark.parametrize(("labels", "width"), [([1, -1], 2), ([3, 1, 2], 40)])
def test_every_route_serves_an_imported_model(server, libsvm, flags, labels, width):
    X, y = blobs(labels, width=width)
    X[abs(X) < width / 20] = 0
    file = libsvm.train(libsvm_text(X, y), flags)
    model = imported(server, file)
    assert [model[key] for key in ("n_rows", "training_accuracy", "converged")] == [None] * 3
    responses = ask_everything(server, model, {"X": X.tolist()}, {"y": y})
    problem(responses.pop("margins"), 422, "no_training_rows")
    if flags != "-t 0":
        problem(responses.pop("weights"), 422, "not_linear")
    assert {each.status_code for each in responses.values()} == {200}

    machine, vectors = responses["diagnostics"].json()["machines"][0], responses["support-vectors"].json()
    assert (machine["losses"], machine["n_rows"], machine["bounds"]) == (None, None, [])
    assert (machine["n_support"], vectors["items"][0]["row"]) == (vectors["total"], None)
    assert (machine["margin"] is None) == (flags == "-t 3")
    assert "holds no training rows" in responses["report"].text
    expected = libsvm.predict(file, libsvm_text(X, y))
    assert responses["evaluate"].json()["accuracy"] == np.mean(np.equal(expected, y))
    assert server.upload(f"/models/{model['id']}/evaluate/file", libsvm_text(X, y)).status_code == 200
    (explanation,) = responses["explain"].json()["explanations"]
    total = explanation["baseline"] + sum(each["contribution"] for each in explanation["contributions"])
    assert total == pytest.approx(explanation["decision_value"])
    flipped = libsvm.predict(file, libsvm_text([explanation["flip"]["x"]], [0]))
    assert flipped == [explanation["flip"]["prediction"]] != expected[:1]
    record = dict(zip(model["features"], X[0].tolist(), strict=True))
    assert server.predict_records(model["id"], [record])["predictions"] == expected[:1]
    tensor = {"name": "X", "shape": list(X.shape), "datatype": "FP64", "data": X.ravel().tolist()}
    outputs = server.http.post(f"/v2/models/{model['id']}/infer", json={"inputs": [tensor]}).json()["outputs"]
    assert next(each["data"] for each in outputs if each["name"] == "predictions") == expected


def curve(unit=1.0):
    X, _ = blobs([0])
    return X, ((50 + 3 * np.sin(X[:, 0]) + X[:, 1]) * unit).tolist()


def predictions(server, model, X):
    return server.predict(model["id"], X.tolist())["predictions"]


@pytest.mark.parametrize(
    ("options", "unit", "svm_type"),
    [
        *((options, 1, "epsilon_svr") for options, _ in KERNELS),
        ({"nu": 0.3, "scale": "standard"}, 1e9, "nu_svr"),
        ({"landmarks": 25, "scale": "standard"}, 1e3, "epsilon_svr"),
        ({"kernel": "linear", "scale": "minmax", "coverage": 0.8}, 1e-9, "epsilon_svr"),
    ],
)
def test_libsvm_gives_an_exported_regression_in_the_units_of_its_target(
    server, libsvm, options, unit, svm_type
):
    (X, y), (new, rows) = curve(unit), new_rows()
    model = server.train({"X": X.tolist(), "y": y}, task="regression", **options)
    file, ranges = export(server, model, "libsvm"), export(server, model, "libsvm-range")
    assert file.split()[1].decode() == svm_type
    ours = predictions(server, model, new)
    # svm-scale prints six digits.
    np.testing.assert_allclose(libsvm.predict(file, libsvm.scale(ranges, rows)), ours, atol=1e-4 * unit)
    np.testing.assert_allclose(predictions(server, imported(server, file, ranges), new), ours, rtol=1e-7)


@pytest.mark.parametrize(
    "options", [{"epsilon": 100}, {"epsilon": 100, "kernel": "linear"}, {"kernel": "linear", "C": 100}]
)
def test_a_regression_of_wild_features_or_no_vectors_is_exported_exactly(server, libsvm, options):
    (X, y), units = curve(), np.array([1e6, 1, 1e-2, 1e4])
    model = server.train({"X": (X * units).tolist(), "y": y}, task="regression", **options)
    new = new_rows()[0] * units
    file, ours = export(server, model, "libsvm"), predictions(server, model, new)
    np.testing.assert_allclose(libsvm.predict(file, libsvm_text(new, [0] * len(new))), ours, atol=1e-5)
    np.testing.assert_allclose(predictions(server, imported(server, file), new), ours, atol=1e-5)


@pytest.mark.parametrize("flags", [*(f"-s 3 {flags}" for _, flags in KERNELS), "-s 4 -b 1"])
def test_an_imported_regression_predicts_as_libsvm_does(server, libsvm, flags):
    file, (new, rows) = libsvm.train(libsvm_text(*curve()), flags), new_rows(width=5)
    model, expected = imported(server, file), libsvm.predict(file, rows)
    assert (model["task"], model["classes"], model["features"]) == ("regression", None, ["1", "2", "3", "4"])
    assert [each["code"] for each in model["warnings"]] == ["probabilities_not_imported"] * ("-b" in flags)
    again = export(server, model, "libsvm")
    assert again.decode().split()[:2] == file.split()[:2]
    from_file = [float(row["prediction"]) for row in server.predict_file(model["id"], rows, format="libsvm")]
    copy = imported(server, export(server, model))
    for found in (predictions(server, copy, new), from_file, libsvm.predict(again, rows)):
        np.testing.assert_allclose(found, expected, rtol=1e-10)


def test_the_range_of_a_target_is_undone_on_import(server, libsvm):
    (X, y), (new, rows) = curve(1000), new_rows()
    scaled, ranges = libsvm.fit_ranges(libsvm_text(X, y), "-y -2 3")
    file = libsvm.train(scaled, "-s 3 -c 10")
    expected = min(y) + (np.array(libsvm.predict(file, libsvm.scale(ranges, rows))) + 2) / 5 * np.ptp(y)
    model = imported(server, file, ranges)
    np.testing.assert_allclose(predictions(server, model, new), expected, atol=0.1)
    again = libsvm.scale(export(server, model, "libsvm-range"), rows)
    np.testing.assert_allclose(libsvm.predict(export(server, model, "libsvm"), again), expected, atol=0.1)
    refused = problem(try_import(server, libsvm.train(scaled, "-s 2"), ranges), 422, "invalid_model_file")
    assert refused["field"] == "range_file"


@pytest.mark.parametrize(("options", "flags"), KERNELS)
def test_anomalies_are_those_of_libsvm_both_ways(server, libsvm, options, flags):
    X, (new, rows) = blobs([0])[0] + 1, new_rows()
    model = server.train({"X": X.tolist()}, task="anomaly", nu=0.3, **options)
    ours = predictions(server, model, new)
    assert libsvm.flag(export(server, model, "libsvm"), rows) == ours
    assert set(ours) == {"normal", "anomaly"}
    file = libsvm.train(libsvm_text(X, [1] * len(X)), f"-s 2 -n 0.3 {flags}")
    theirs, (wide, wide_rows) = imported(server, file), new_rows(width=5)
    assert predictions(server, theirs, wide) == libsvm.flag(file, wide_rows)


@pytest.mark.parametrize("rho", [0, 2])
def test_libsvm_flags_a_row_on_the_boundary(server, libsvm, rho):
    file = f"svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho {rho}\nSV\n1 1:1\n"
    # A newer svm-train writes this line with -b 1.
    model = imported(server, file.replace("SV", "prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV"))
    assert [each["code"] for each in model["warnings"]] == ["probabilities_not_imported"]
    X = np.array([[rho], [np.nextafter(rho + 1e-300, 3)]])
    assert predictions(server, model, X) == libsvm.flag(file, libsvm_text(X, [0, 0])) == ["anomaly", "normal"]
    assert libsvm.flag(export(server, model, "libsvm"), libsvm_text(X, [0, 0])) == ["anomaly", "normal"]


def test_a_nu_classifier_is_exported_as_one(server, libsvm):
    (X, y), (new, rows) = blobs([3, 1, 2]), new_rows()
    model = server.train({"X": X.tolist(), "y": y}, nu=0.5)
    assert (file := export(server, model, "libsvm")).startswith(b"svm_type nu_svc\n")
    assert libsvm.predict(file, rows) == predictions(server, model, new)


@pytest.mark.parametrize(("flags", "width"), [("-s 3 -t 0", 40), ("-s 4 -t 3", 2), ("-s 2 -t 2", 40)])
def test_every_route_serves_an_import_without_classes(server, libsvm, flags, width):
    X, y = blobs([1, -1], width=width)
    X[abs(X) < width / 20] = 0
    model = imported(server, libsvm.train(libsvm_text(X, y), flags))
    responses = ask_everything(server, model, {"X": X.tolist()}, {"y": y})
    refused = {route: each.status_code for route, each in responses.items() if each.status_code != 200}
    assert refused == {"margins": 422} | ({} if "-t 0" in flags else {"weights": 422})


@pytest.mark.parametrize(("flags", "reason"), [("-t 4", "precomputed"), ("-s 3 -p 9", "no support vectors")])
def test_a_model_that_reads_no_features_is_refused(server, libsvm, flags, reason):
    file = libsvm.train("1 0:1 1:1 2:0\n2 0:2 1:0 2:1\n", flags)
    assert reason in problem(try_import(server, file), 422, "invalid_model_file")["detail"]
