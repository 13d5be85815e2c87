import numpy as np
import pytest

from tests.support.live import LINE, endless


def blobs(sizes=(150, 150), seed=0, features=5, apart=7.0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), features)) + apart * np.eye(features)[y], y


def diagnose(server, model):
    diagnostics = server.get(f"/models/{model['id']}/diagnostics", limit=1)
    findings = diagnostics["findings"]
    assert [f["severity"] for f in findings] == sorted(f["severity"] for f in findings)
    for finding in findings:
        assert all(finding[part].endswith(".") for part in ("message", "evidence", "advice"))
        assert (finding["message"] in diagnostics["verdict"]) == (finding["severity"] == "alarm")
    return {finding["code"]: finding for finding in findings}, diagnostics["verdict"]


def train(server, X, y, **options):
    return server.train({"X": X.tolist(), "y": y.tolist()}, **options)


def found(server, X, y, **options):
    return diagnose(server, train(server, X, y, **options))[0]


@pytest.mark.parametrize("options", [{}, {"kernel": "linear"}, {"kernel": "poly"}, {"hard_margin": True}])
@pytest.mark.parametrize("sizes", [(150, 150), (280, 20), (60, 60, 60, 60)])
def test_clean_data_has_no_findings(server, sizes, options):
    assert found(server, *blobs(sizes), **options) == {}


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("iris.data", {"target": "column_5"}),
        ("penguins.csv", {"target": "species", "folds": 5}),
        ("breast_cancer_kaggle_data.csv", {"target": "diagnosis"}),
        ("Dry_Bean_Dataset.csv", {"target": "Class"}),
        ("sms.tsv", {"target": "column_1", "kernel": "linear"}),
        ("titanic_train.csv", {"target": "Survived"}),
        ("heart_scale", {}),
    ],
)
def test_a_healthy_model_gets_no_alarm(server, shared_data, file, options):
    findings, verdict = diagnose(server, server.train_file(shared_data / "files" / file, **options))
    assert [code for code, finding in findings.items() if finding["severity"] == "alarm"] == []
    assert verdict.startswith("Training raised no alarm")


def test_noise_makes_nearly_every_row_a_support_vector(server):
    findings = found(server, *blobs(apart=0, features=20))
    assert findings["many_support_vectors"]["severity"] == "alarm"
    assert "gamma_too_large" not in findings


def test_many_support_vectors_are_only_a_note_if_the_model_learns(server):
    assert found(server, *blobs(), C=1e-3)["many_support_vectors"]["severity"] == "note"


@pytest.mark.parametrize("copies", [1, 3])
def test_a_large_gamma_memorises(server, copies):
    X, y = blobs()
    finding = found(server, np.tile(X, (copies, 1)), np.tile(y, copies), gamma=50)["gamma_too_large"]
    assert finding["severity"] == "alarm"
    assert f"gives {1 / (5 * X.var()):.3g}" in finding["advice"]


def test_sparse_rows_get_the_findings_of_dense_ones(server):
    X, y = blobs()
    X[:, 4] *= 1000
    X[X < 0], X[-1] = 0, X[0].clip(min=0)
    lines = (
        f"{label} " + " ".join(f"{at}:{value}" for at, value in enumerate(row, 1) if value)
        for row, label in zip(X, y, strict=True)
    )
    findings, _ = diagnose(server, server.train_file("\n".join(lines), format="libsvm", gamma=50))
    assert {"gamma_too_large", "uneven_scales", "conflicting_labels"} <= set(findings)
    assert findings == found(server, X, y, gamma=50, feature_names=list("12345"))


@pytest.mark.parametrize("sizes", [(200, 100), (150, 70, 70)])
def test_a_small_c_predicts_one_class(server, sizes):
    findings = found(server, *blobs(sizes), C=1e-4)
    assert "C is too small" in findings["predicts_one_class"]["message"]
    assert f"only {sizes[0]} have" in findings["predicts_one_class"]["evidence"]
    assert not {"suspect_labels", "classes_overlap"} & set(findings)


def test_c_is_not_blamed_for_features_that_say_nothing(server):
    findings = found(server, *blobs((250, 50), apart=0), kernel="linear", C=10)
    assert findings["predicts_one_class"]["message"] == "The model predicts one class."


def test_a_rare_class_that_is_found_is_not_one_class(server):
    assert found(server, *blobs((995, 5)), kernel="linear") == {}


def test_uneven_scales_name_the_features_and_scaling_cures_them(server):
    X, y = blobs()
    X[:, 3] *= 1e4
    finding = found(server, X, y, feature_names=["a", "b", "c", "income", "e"])["uneven_scales"]
    assert finding["severity"] == "alarm"
    assert finding["evidence"].startswith(f"'income' runs from {X[:, 3].min():.4g} to {X[:, 3].max():.4g}")
    assert found(server, X, y, kernel="linear")["uneven_scales"]["severity"] == "note"
    assert found(server, X, y, scale="standard") == {}


@pytest.mark.parametrize("options", [{}, {"folds": 3}])
def test_an_ignored_class_is_named_and_weights_cure_it(server, options):
    X, y = blobs((200, 200, 12))
    X[y == 2] += [7, 0, -5.5, 0, 0]
    labels = np.array(["cat", "dog", "lynx"])[y]
    finding = found(server, X, labels, C=0.3, **options)["class_ignored"]
    assert (finding["severity"], finding["message"]) == (
        "alarm",
        "The model all but ignores the class 'lynx'.",
    )
    assert ("cross-validation" in finding["evidence"]) == bool(options)
    assert "class_ignored" not in found(server, X, labels, C=0.3, class_weight="balanced", **options)


def test_rows_are_numbered_as_sent_and_findings_outlive_the_dataset(server):
    X, y = blobs(features=2)
    X[200], X[250], y[3] = X[10], X[10], -1
    text = "a,b,label\n" + "".join(
        f"{a},{b},{['no', 'yes', ''][c]}\n" for (a, b), c in zip(X, y, strict=True)
    )
    dataset = server.upload("/datasets/file", text, "rows.csv").json()
    model = server.train({"dataset_id": dataset["id"], "target": "label"})
    assert server.http.delete(f"/datasets/{dataset['id']}").is_success
    findings, _ = diagnose(server, model)
    assert findings["conflicting_labels"]["rows"] == [10, 200, 250]
    assert "at least 1 of them wrong" in findings["conflicting_labels"]["evidence"]
    assert findings["suspect_labels"]["rows"] == [200, 250]


def test_conflicts_everywhere_are_an_alarm_unless_their_rows_have_no_weight(server):
    X, y = blobs()
    X, y = np.vstack([X, X]), np.concatenate([y, 1 - y])
    finding = found(server, X, y)["conflicting_labels"]
    assert (finding["severity"], len(finding["rows"]), finding["rows"][:2]) == ("alarm", 100, [0, 300])
    assert found(server, X, y, sample_weight=[1] * 300 + [0] * 300) == {}


def test_a_fit_that_stopped_early_says_so(server):
    findings, verdict = diagnose(server, server.train(endless(time_limit=0.2)))
    assert findings["not_converged"]["severity"] == "alarm"
    assert "time_limit" in findings["not_converged"]["advice"]
    assert "converged" not in verdict


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_worst_margins_are_the_flipped_labels(server, n_classes, kernel, seed):
    X, y = blobs([2000 // n_classes] * n_classes, seed, features=8, apart=5)
    random = np.random.default_rng(seed)
    flipped = random.choice(len(y), 20, replace=False)
    y[flipped] = (y[flipped] + random.integers(1, n_classes, 20)) % n_classes
    model = train(server, X, y, kernel=kernel)

    named = diagnose(server, model)[0]["suspect_labels"]["rows"]
    assert np.isin(named, flipped).mean() >= 0.8
    assert np.isin(flipped, named).mean() >= 0.8

    pages = (
        server.get(f"/models/{model['id']}/margins", machine=machine, limit=20)["items"]
        for machine in range(n_classes * (n_classes - 1) // 2)
    )
    worst = sorted((row for page in pages for row in page), key=lambda row: row["functional_margin"])
    assert np.isin(list(dict.fromkeys(row["row"] for row in worst))[:20], flipped).mean() >= 0.8


def test_overlap_is_not_blamed_on_the_labels(server):
    assert list(found(server, *blobs((500, 500), apart=1.5))) == ["classes_overlap"]


def test_the_verdict_claims_only_what_was_measured(server):
    assert "untested on new rows" in diagnose(server, server.train(LINE))[1]

    model = train(server, *blobs((40, 40), apart=2), folds=4)
    verdict = diagnose(server, model)[1]
    assert f"{model['validation']['accuracy']:.1%} of 80 unseen rows right, against 50.0%" in verdict
    assert "rough" in verdict

    verdict = diagnose(server, train(server, *blobs(apart=0), C=1000, folds=4))[1]
    assert verdict.startswith("Do not rely on this model yet.")
    assert "overfits" in verdict


def test_a_finding_says_when_alpha_cannot_reproduce_a_linear_model(server):
    X, y = blobs(apart=2.0)
    assert "alphas_inexact" not in found(server, X * [1, 1, 1, 1, 1e3], y, kernel="linear", C=1000)
    timestamps = X * [1, 1, 1, 1, 3e7] + [0, 0, 0, 0, 1.7e9]
    assert found(server, timestamps, y, kernel="linear", C=1000)["alphas_inexact"]["severity"] == "note"
