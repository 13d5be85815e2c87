"""An uploaded estimator answers as it did, through a real server."""

import io
import warnings
import zipfile

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import sklearn.svm
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import svmd
from svmd.client.upload import to_archive

LIBRARIES = [sklearn.svm, svmd.svm]
ESTIMATORS = ["SVC", "NuSVC", "LinearSVC", "SVR", "NuSVR", "LinearSVR", "OneClassSVM"]
LABELS = [["low", "High", "é", "10"], [7, -1, 2**40, 0], [True, False], [2.0, -1.0, 5.0]]
SCALERS = [
    list,
    lambda: [StandardScaler()],
    lambda: [StandardScaler(with_mean=False)],
    lambda: [StandardScaler(with_std=False)],
    lambda: [StandardScaler(with_mean=False, with_std=False)],
    lambda: [MinMaxScaler()],
    lambda: [MinMaxScaler((-2, 3), clip=True)],
    lambda: [MinMaxScaler(clip=True), "passthrough", StandardScaler(), MinMaxScaler((-1, 1), clip=True)],
]


def rows(random, n, width=5):
    """Features of several sizes, of which the last is constant."""
    X = (random.normal(size=(n, width)) + 1) * np.geomspace(0.5, 4, width)
    X[:, -1] = 2
    return X


def fit(estimator, X, y=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", ".*`probability`", FutureWarning)
        return estimator.fit(X, y)


def example(seed, library, name):
    """A fitted pipeline, its training rows and targets, and new rows that reach further."""
    random = np.random.default_rng([seed, ESTIMATORS.index(name), LIBRARIES.index(library)])
    X, new, options = rows(random, 72), 1.5 * rows(random, 200) - 1, {}
    y = X[:, 0] - X[:, 1] ** 2 / 4 + random.normal(size=len(X))
    if name.endswith("C"):
        labels = LABELS[random.integers(len(LABELS))]
        labels = labels[: random.integers(2, len(labels) + 1)]
        y = np.array(labels)[y.argsort().argsort() * len(labels) // len(y)]
    if name.startswith("Linear"):
        options = {"fit_intercept": bool(random.integers(3)), "intercept_scaling": 2, "random_state": 0}
    else:
        options["kernel"] = str(
            random.choice(["rbf", "linear", "poly", "sigmoid"][: 3 if name == "NuSVC" else 4])
        )
        options |= {"gamma": ["scale", "scale", "auto", 0.03][random.integers(4)], "degree": 2, "coef0": 0.5}
        if name.endswith("C"):
            options |= {"break_ties": bool(random.integers(2)), "random_state": 0}
            options |= {"probability": True} if random.integers(2) else {}
        if name == "NuSVC":
            options["nu"] = 0.8
    scalers = SCALERS[random.integers(len(SCALERS))]()
    if seed % 3 == 1:
        X, new = (csr_array(np.where(random.random(each.shape) < 0.6, each, 0)) for each in (X, new))
        scalers = SCALERS[random.choice([0, 2, 4])]()
    elif seed % 3 == 2:
        X, new = (pd.DataFrame(each, columns=["a", "b c", "Ü", "d", "e"]) for each in (X, new))
    steps = [*scalers, getattr(library, name)(**options)]
    return fit(Pipeline([(f"step{at}", step) for at, step in enumerate(steps)]), X, y), X, y, new


def assert_same_answers(model, estimator, new):
    if isinstance(new, pd.DataFrame):
        found = model.predict(new[new.columns[::-1]].assign(unused=1))
    else:
        found = pd.DataFrame(model.predict(new, details=True))
    wanted = estimator.predict(new)
    if model.task == "regression":
        np.testing.assert_allclose(found["prediction"], wanted, rtol=1e-8, atol=1e-8)
        return
    if model.task == "anomaly":
        wanted = np.where(wanted > 0, "normal", "anomaly")
    assert list(map(repr, found["prediction"].tolist())) == list(map(repr, wanted.tolist()))
    if "decision_value" in found:
        np.testing.assert_allclose(found["decision_value"], estimator.decision_function(new), 1e-8, 1e-8)
    if model.parameters.multiclass == "ovr":
        np.testing.assert_allclose(found.filter(like="score_"), estimator.decision_function(new), 1e-8, 1e-8)
    assert bool(model.parameters.probability) == hasattr(estimator, "predict_proba")
    if model.parameters.probability:
        np.testing.assert_allclose(found.filter(like="probability_"), estimator.predict_proba(new), atol=1e-8)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("library", LIBRARIES, ids=["sklearn", "svmd"])
def test_an_estimator_is_served_with_its_own_answers(client, library, name):
    for seed in range(6):
        pipeline, _, _, new = example(seed, library, name)
        assert_same_answers(client.upload(pipeline), pipeline, new)


@pytest.mark.parametrize(
    ("name", "seed"), [("SVC", 2), ("LinearSVC", 0), ("LinearSVC", 1), ("LinearSVR", 2), ("OneClassSVM", 1)]
)
def test_an_uploaded_model_is_diagnosed_and_exported(client, server, name, seed):
    pipeline, X, y, new = example(seed, sklearn.svm, name)
    model = client.upload(pipeline)
    assert model.diagnostics().assessment.level == "caution"
    assert "fitted elsewhere" in model.report().html
    for path in ("support-vectors", "inputs"):
        server.get(f"/models/{model.id}/{path}")
    if model.task != "anomaly":
        metrics = model.evaluate(X, y).metrics
        assert metrics["accuracy" if model.classes else "r2"] == pytest.approx(pipeline.score(X, y))
    for explanation in model.explain(new[:2]).explanations:
        total = explanation.baseline + sum(each.contribution for each in explanation.contributions)
        assert total == pytest.approx(explanation.decision_value, abs=0.05)
    assert_same_answers(svmd.load(model.export()), pipeline, new)


@pytest.fixture(scope="module")
def three_classes():
    random = np.random.default_rng(0)
    return rows(random, 90), np.arange(90) % 3, 2 * rows(random, 400) - 3


def test_ties_are_broken_as_the_estimator_breaks_them(client, three_classes):
    X, _, new = three_classes
    y = np.arange(len(X)) % 6
    plain, broken = (sklearn.svm.SVC(kernel="linear", break_ties=each).fit(X, y) for each in (False, True))
    assert (plain.predict(new) != broken.predict(new)).any()
    for estimator in (plain, broken):
        assert_same_answers(model := client.upload(estimator), estimator, new)
    for other in ("onnx", "libsvm"):
        with pytest.raises(svmd.SvmdError, match="break_ties"):
            model.export(format=other)


@pytest.mark.parametrize("library", LIBRARIES, ids=["sklearn", "svmd"])
def test_a_value_of_zero_goes_to_the_same_class(client, library):
    for estimator in (library.SVC(kernel="linear"), library.LinearSVC(fit_intercept=False)):
        assert estimator.fit([[-1.0], [1.0]], ["a", "b"]).decision_function([[0.0]]) == 0
        assert client.upload(estimator).predict([[0.0]]) == estimator.predict([[0.0]]).tolist()


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
@pytest.mark.parametrize(("offset", "outlier"), [(0, 1), (30, 1), (0, 1000)])
def test_the_gamma_of_scale_is_found(three_classes, kernel, offset, outlier):
    X, y, _ = three_classes
    X = X + offset
    X[0] *= outlier
    estimator = fit(sklearn.svm.SVC(kernel=kernel, coef0=0.1, max_iter=2000), X, y)
    assert svmd.load(to_archive(estimator)).parameters.gamma == pytest.approx(1 / (5 * X.var()), rel=1e-7)


def test_unusual_fits_are_served(client, three_classes):
    X, y, new = three_classes
    search = GridSearchCV(make_pipeline(StandardScaler(), svmd.SVC()), {"svc__C": [1, 9]}, cv=2)
    estimators = [
        fit(search, X, y),
        make_pipeline(make_pipeline(MinMaxScaler()), FrozenEstimator(sklearn.svm.SVC().fit(X / 9, y))).fit(
            X, y
        ),
        svmd.SVC(landmarks=10, probability=True).fit(X, y),
        svmd.SVR(landmarks=10).fit(X, y),
        sklearn.svm.SVR(epsilon=9).fit(X, y),  # it has no support vectors
        sklearn.svm.SVC(C=np.inf, gamma=1).fit(X.astype(np.float32), y),
        fit(sklearn.svm.LinearSVC(multi_class="crammer_singer"), X, y),
        fit(sklearn.svm.LinearSVC(penalty="l1"), X, y).sparsify(),
    ]
    models = list(map(client.upload, estimators))
    for model, estimator in zip(models, estimators, strict=True):
        assert_same_answers(model, estimator, new)
    assert (models[0].parameters.C, models[2].parameters.landmarks) == (search.best_params_["svc__C"], 10)
    assert "landmarks" in models[2].report().html


def test_a_wide_linear_model_keeps_its_rows_sparse(client):
    random, width = np.random.default_rng(0), 60_000
    X = csr_array(
        (np.ones(30_000), (np.arange(30_000) // 10, random.integers(width, size=30_000))), (3000, width)
    )
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    estimator = fit(sklearn.svm.LinearSVC(), X[:90], np.arange(90) % 3)
    assert_same_answers(client.upload(estimator), estimator, X)


def test_onnx_and_libsvm_exports_agree_with_the_estimator(client, three_classes):
    X, y, new = three_classes
    new = new.astype(np.float32)
    for last in (sklearn.svm.SVC(), sklearn.svm.LinearSVC()):
        pipeline = fit(make_pipeline(MinMaxScaler(clip=True), last), X, y)
        model = client.upload(pipeline)
        session = onnxruntime.InferenceSession(model.export(format="onnx"))
        assert (session.run(["predictions"], {"X": new})[0] == pipeline.predict(new.astype(float))).all()
        with pytest.raises(svmd.SvmdError, match="clip"):
            model.export(format="libsvm-range")
    for last in (sklearn.svm.SVC(), sklearn.svm.LinearSVC()):
        pipeline = fit(make_pipeline(StandardScaler(), last), X[:, :4], y % 2)
        model = client.upload(pipeline)
        again = client.import_model(
            model.export(format="libsvm"), range_file=model.export(format="libsvm-range")
        )
        assert (again.predict(new[:, :4]) == pipeline.predict(new[:, :4].astype(float))).all()


def test_columns_are_matched_by_name_or_else_by_position(client, three_classes):
    X, y, new = three_classes
    estimator, frame = sklearn.svm.SVC().fit(X, y), pd.DataFrame(new, columns=list("abcde"))
    named = client.upload(estimator, "uploaded", feature_names=frame.columns)
    assert (named.name, named.features) == ("uploaded", list("abcde"))
    assert (named.predict(frame[list("edcba")])["prediction"] == estimator.predict(new)).all()
    with pytest.warns(svmd.SvmdWarning, match="matched_by_position"):
        assert (client.upload(estimator).predict(frame)["prediction"] == estimator.predict(new)).all()
    with pytest.raises(svmd.SvmdError, match="wrong_feature_count"):
        named.predict(np.hstack([new, new]))
    with pytest.raises(ValueError, match="each of its 5 features"):
        client.upload(estimator, feature_names=list("abcdd"))


def test_boolean_columns_are_read_as_the_estimator_read_them(client, three_classes):
    X, y, _ = three_classes
    frame = pd.get_dummies(pd.DataFrame({"size": X[:, 0], "kind": np.where(y, "a", "b")}))
    pipeline = make_pipeline(StandardScaler(), sklearn.svm.SVC()).set_output(transform="pandas").fit(frame, y)
    assert_same_answers(model := client.upload(pipeline), pipeline, frame)
    found = model.predict(frame.to_dict("records"))
    assert [row["prediction"] for row in found] == pipeline.predict(frame).tolist()
    assert model.explain(frame[:1]).explanations[0].prediction == pipeline.predict(frame[:1])[0]


def test_only_a_known_training_range_is_warned_of(client, three_classes):
    X, y, _ = three_classes
    with pytest.warns(svmd.SvmdWarning, match="outside_training_range"):
        client.upload(make_pipeline(MinMaxScaler(), svmd.SVC()).fit(X, y)).predict(X * 100)
    with warnings.catch_warnings(action="error"):
        client.upload(svmd.LinearSVC().fit(X, y)).predict(X * 100)


def test_probabilities_that_cannot_be_reproduced_are_left_out(client, three_classes):
    class Smoothed(svmd.SVC):
        def predict_proba(self, X):
            return (super().predict_proba(X) + 1) / 4

    X, y, new = three_classes
    estimator = Smoothed(probability=True).fit(X, y)
    with pytest.warns(svmd.SvmdWarning, match="probabilities_not_imported"):
        model = client.upload(estimator)
    assert not model.parameters.probability
    assert (model.predict(new) == estimator.predict(new)).all()


def test_an_archive_holds_no_pickle_and_is_in_format_2(three_classes):
    X, y, _ = three_classes
    with zipfile.ZipFile(io.BytesIO(to_archive(sklearn.svm.SVC().fit(X, y)))) as archive:
        assert b'"format": 2' in archive.read("model.json")
        for name in set(archive.namelist()) - {"model.json"}:
            with np.load(io.BytesIO(archive.read(name)), allow_pickle=False) as arrays:
                assert all(array.dtype.kind in "fiub" for array in arrays.values())


def test_what_cannot_be_served_is_refused_by_name(client, three_classes):
    class Inverted(sklearn.svm.SVC):
        def predict(self, X):
            return 2 - super().predict(X)

    X, y, _ = three_classes
    SVC, before = sklearn.svm.SVC, len(client.list_models())
    refused = {
        "PCA cannot": make_pipeline(StandardScaler(), PCA(2), SVC()).fit(X, y),
        "RobustScaler cannot": make_pipeline(RobustScaler(), SVC()).fit(X, y),
        "LogisticRegression .* not an SVM": LogisticRegression().fit(X, y),
        "StandardScaler .* not an SVM": make_pipeline(StandardScaler()).fit(X),
        "str .* not an SVM": "model.pkl",
        "SVC .* not fitted": SVC(),
        "LinearSVR .* not fitted": svmd.LinearSVR(),
        "MinMaxScaler .* not fitted": make_pipeline(MinMaxScaler(), SVC().fit(X, y)),
        "StandardScaler .* 2 features": make_pipeline(StandardScaler().fit(X[:, :2]), SVC().fit(X, y)),
        "GridSearchCV .* not fitted": GridSearchCV(SVC(), {"C": [1]}),
        "GridSearchCV .* refit=False": GridSearchCV(SVC(), {"C": [1]}, refit=False),
        "kernel is 'precomputed'": svmd.SVC(kernel="precomputed").fit(X @ X.T, y),
        "kernel is 'laplacian_kernel'": SVC(kernel=laplacian_kernel).fit(X, y),
        "class.* had no weight": SVC().fit(X, y, sample_weight=1.0 * (y > 0)),
        "Inverted .* predict": Inverted().fit(X, y),
        "datetime64": svmd.SVC().fit(X, y.astype("datetime64[ns]")),
        "parameter has changed": SVC(gamma=0.1).fit(X, y).set_params(gamma=3),
    }
    for message, estimator in refused.items():
        with pytest.raises(ValueError, match=message):
            client.upload(estimator)
    assert len(client.list_models()) == before
