import io

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.svm import SVC

from tests.support.live import LINE, problem
from tests.support.replies import messages, succeeded


def blobs(n_classes=2):
    X, y = make_classification(400, 4, n_informative=4, n_redundant=0, n_classes=n_classes, random_state=0)
    return X.round(4), y


def matrix(X, y):
    return {"X": X.tolist(), "y": y.tolist()}


X, Y = blobs()
FRAME = pl.DataFrame(X, schema=list("abcd")).select(
    "a", "b", pl.Series("sold", Y == 1), "c", colour=pl.when(pl.col("d") > 0).then(pl.lit("red"))
)
FRAME = FRAME.with_columns(pl.col("colour").fill_null("blue"))
OLD, NEW = FRAME[:250], FRAME[250:]


def post(server, model, **body):
    return server.http.post(f"/models/{model['id']}/evaluate", json=body)


def send(server, model, file, **fields):
    return server.upload(f"/models/{model['id']}/evaluate/file", file, **fields)


def figures(reply):
    return reply["confusion_matrix"], round(reply["auc"], 9), reply["bounds"][0]["kind"]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(frame):
    from openpyxl import Workbook

    book = Workbook()
    for row in [frame.columns, *frame.rows()]:
        book.active.append(row)
    return written(book.save)


@pytest.fixture(scope="module")
def shop(server):
    return server.train({"records": OLD.to_dicts(), "target": "sold"})


@pytest.fixture(scope="module")
def line(server):
    return server.train(kernel="linear", C=10)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_are_those_of_scikit_learn_and_bands_agree_with_predict(server, n_classes):
    X, y = blobs(n_classes)
    model = server.train(matrix(X[:250], y[:250]), tol=1e-7)
    peer = SVC(tol=1e-7, decision_function_shape="ovo").fit(X[:250], y[:250])
    X, y = X[250:], y[250:]
    reply, predicted = succeeded(post(server, model, **matrix(X, y), delta=0.01)), peer.predict(X)
    assert reply["accuracy"] == pytest.approx(metrics.accuracy_score(y, predicted))
    assert reply["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, predicted))
    assert reply["confusion_matrix"] == metrics.confusion_matrix(y, predicted).tolist()
    values = peer.decision_function(X).reshape(len(y), -1) * (1 if n_classes == 2 else -1)
    areas = [
        metrics.roc_auc_score(y[np.isin(y, pair)] == pair[1], f[np.isin(y, pair)])
        for pair, f in zip(np.transpose(np.triu_indices(n_classes, 1)), values.T, strict=True)
    ]
    assert reply["auc"] == pytest.approx(np.mean(areas), abs=1e-4)

    right, (bound,) = predicted == y, reply["bounds"]
    limit = binomtest(int((~right).sum()), len(y), alternative="less").proportion_ci(0.99).high
    assert (bound["name"], bound["kind"], bound["value"]) == ("held_out", "guarantee", pytest.approx(limit))

    inside = np.array(server.predict(model["id"], X.tolist())["inside_margin"])
    bands, referral = reply["margin_bands"], reply["referral"]
    assert sum(band["n_rows"] for band in bands) == len(y)
    assert sum(band["n_errors"] for band in bands) == (~right).sum()
    assert sum(band["n_rows"] for band in bands[:4]) == referral["n_referred"] == inside.sum()
    assert bands[4]["coverage"] == referral["coverage"] == pytest.approx(1 - inside.mean())
    assert bands[4]["covered_accuracy"] == referral["covered_accuracy"] == right[~inside].mean()
    assert referral["covered_accuracy"] > reply["accuracy"] > referral["referred_accuracy"]
    assert referral["errors_referred"] == inside[~right].mean()
    if n_classes == 2:
        sizes, _ = np.histogram(abs(values), [*(band["lower"] for band in bands), np.inf])
        assert [band["n_rows"] for band in bands] == sizes.tolist()


@pytest.mark.parametrize(("frame", "kind"), [(OLD, "estimate"), (NEW, "guarantee")])
def test_every_source_and_format_gives_the_same_figures(server, shop, frame, kind):
    dataset = server.upload("/datasets/file", frame.write_csv()).json()
    files = [
        frame.write_csv(),
        frame.write_csv(include_header=False),
        frame.select(reversed(frame.columns)).with_row_index().write_csv(separator=";", decimal_comma=True),
        frame.with_columns(pl.col("sold").cast(int)).write_csv(),
        frame.with_columns(pl.col("sold").cast(str).str.to_uppercase()).write_csv(),
        frame.reverse().write_ndjson(),
        written(frame.write_parquet),
        workbook(frame),
    ]
    expected = succeeded(post(server, shop, records=frame.to_dicts()))
    assert expected["bounds"][0]["kind"] == kind
    assert ("training_data" in messages(expected)) == (kind == "estimate")
    assert expected["classes"] == [False, True]
    renamed = frame.rename({"sold": "truth"}).to_dicts()
    replies = [
        post(server, shop, dataset_id=dataset["id"]),
        post(server, shop, records=renamed, target="truth"),
    ]
    for reply in replies + [send(server, shop, file) for file in files]:
        assert figures(succeeded(reply)) == figures(expected)


@pytest.mark.parametrize("trained_on", ["X", "libsvm"])
def test_numbers_are_known_as_a_matrix_a_table_or_a_libsvm_file(server, trained_on):
    libsvm = written(lambda file: dump_svmlight_file(X, Y, file, zero_based=False))
    model = server.train(matrix(X, Y), scale="standard") if trained_on == "X" else server.train_file(libsvm)
    names = model["features"]
    dataset = server.http.post("/datasets", json=matrix(X, Y) | {"feature_names": names}).json()
    replies = [
        post(server, model, **matrix(X, Y)),
        post(server, model, **matrix(X[:, ::-1], Y.astype(str)), feature_names=names[::-1]),
        post(server, model, dataset_id=dataset["id"]),
        send(server, model, libsvm),
        send(server, model, pl.DataFrame(np.c_[Y, X]).write_csv(include_header=False), target="column_1"),
    ]
    for reply in map(succeeded, replies):
        assert reply["accuracy"] == pytest.approx(model["training_accuracy"])
        assert "training_data" in messages(reply)


def test_some_of_the_training_rows_make_the_bound_an_estimate(server, shop):
    for frame in (OLD[::-2], OLD[:5], FRAME):
        reply = succeeded(post(server, shop, records=frame.to_dicts()))
        assert (reply["bounds"][0]["kind"], "training_overlap" in messages(reply)) == ("estimate", True)


def test_unknown_labels_are_named_and_count_as_errors_and_empty_ones_are_skipped(server, line):
    reply = succeeded(post(server, line, X=[[0, 1], [9, 9], [3, 2], [3, 4]], y=[0, None, 7, 1]))
    assert (reply["n_rows"], reply["n_skipped"], reply["accuracy"], reply["auc"]) == (3, 1, 2 / 3, 1)
    assert (reply["classes"], reply["unknown_labels"]) == ([0, 1, 7], [7])
    assert reply["confusion_matrix"] == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert "'7'" in messages(reply)["unknown_labels"]
    assert "first row 2" in messages(reply)["unknown_labels"]
    assert "no label: 1 " in messages(reply)["rows_skipped"]
    same = succeeded(send(server, line, "x0,x1,y\n0,1,0.0\n9,9,NA\n3,2,7\n3,4,+1\n"))
    assert same == reply


def test_a_class_spelt_exactly_wins_over_a_like_one_and_over_a_missing_mark(server):
    labels = ["a", "A", "N/A", "1.0", "1"]
    model = server.train({"X": [[at] for at in range(5)], "y": labels}, kernel="linear", C=100)
    reply = succeeded(send(server, model, "x0,y\n" + "".join(f"{x}.1,{y}\n" for x, y in enumerate(labels))))
    assert (reply["n_rows"], reply["accuracy"]) == (5, 1)


def test_undefined_figures_are_null(server, line):
    reply = succeeded(post(server, line, X=[[9, 9]], y=[0]))
    assert (reply["auc"], reply["accuracy"], reply["referral"]["referred_accuracy"]) == (None, 0, None)
    assert (reply["bounds"][0]["value"], reply["bounds"][0]["vacuous"]) == (1, True)
    assert reply["margin_bands"][0]["error_rate"] is None


@pytest.mark.parametrize(
    ("body", "code", "field", "words"),
    [
        (LINE | {"y": ["cat", "dog", "cat", "dog"]}, "unknown_labels", "y", "'cat', 'dog'"),
        (LINE | {"y": [None] * 4}, "invalid_label", "y", "No row has a label"),
        (LINE | {"y": [0, "0", 1, 1]}, "invalid_label", "y", "row 1"),
        (LINE | {"y": [0, [0], 1, 1]}, "invalid_label", "y", "row 1"),
        (LINE | {"y": [0]}, "length_mismatch", "y", "4 rows"),
        (LINE | {"delta": 1}, "invalid_value", "delta", "less than 1"),
        (LINE | {"sample_weight": [1] * 4}, "option_does_not_apply", "sample_weight", "counts once"),
        ({"X": [[1]], "y": [0]}, "wrong_feature_count", "X", "2 features"),
        ({"records": [{"x0": 1, "y": 0}]}, "missing_column", "records", "'x1'"),
        ({"records": [{"y": 0}]}, "missing_column", "records", "'x0'"),
        ({"records": [{"x0": 1, "x1": 1, "z": 0}]}, "missing_field", "target", "Name the column"),
        ({"records": [{"x0": 1, "x1": 1}], "target": "x1"}, "conflicting_columns", "target", "'x1'"),
        ({}, "missing_field", "X", "no rows"),
    ],
)
def test_bad_requests_say_what_is_wrong(server, line, body, code, field, words):
    found = problem(post(server, line, **body), 422, code)
    assert found["field"] == field
    assert words in found["detail"]


def test_a_file_without_labels_is_refused(server, shop, line):
    for header in (True, False):
        response = send(server, shop, NEW.drop("sold").write_csv(include_header=header))
        assert "'sold'" in problem(response, 422, "missing_column")["detail"]
    problem(send(server, line, "1:0.5 2:1\n1:2 2:2\n"), 422, "invalid_label")


def test_the_example_works(server):
    schemas = server.get("/openapi.json")["components"]["schemas"]
    model = server.train(schemas["TrainRequest"]["examples"][0], name="evaluated")
    assert succeeded(post(server, model, **schemas["EvaluateRequest"]["examples"][0]))["accuracy"] == 2 / 3


def test_adult_is_scored_on_its_test_file_whose_labels_end_in_a_dot(server, shared_data):
    model = server.train_file(shared_data / "files/adult.data", target="column_15", kernel="linear")
    reply = succeeded(send(server, model, shared_data / "files/adult.test"))
    assert (reply["n_rows"], reply["unknown_labels"], reply["bounds"][0]["kind"]) == (16_281, [], "guarantee")
    assert reply["accuracy"] > 0.84
    assert "'>50K.' as '>50K'" in messages(reply)["labels_respelt"]
    assert "training_data" in messages(succeeded(send(server, model, shared_data / "files/adult.data")))


def test_an_overflow_names_the_row_as_sent(server):
    model = server.train(matrix(X, Y), kernel="poly")
    rows = [[0, 0, 0, 0], [1, 1, 1, 1], [1e200, 1e200, 1e200, 1e200]]
    assert "Row 2 " in problem(post(server, model, X=rows, y=[None, 0, 1]), 422, "overflow")["detail"]
