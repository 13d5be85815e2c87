"""Public files, as they were found: a model from one call, as good as a careful scikit-learn pipeline's."""

import csv
import io

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

POINTS = 2

# file, target, the pipeline's cross-validated accuracy in percent, other options
ACCURACIES = [
    ("Telco-Customer-Churn.csv", "Churn", 80.1, {}),
    ("titanic_train.csv", "Survived", 82.3, {}),
    ("bank.csv", "y", 89.7, {}),
    ("penguins.csv", "species", 99.1, {}),
    ("Dry_Bean_Dataset.csv", "Class", 95.7, {}),
    ("breast_cancer_kaggle_data.csv", "diagnosis", 97.7, {}),
    ("winequality-red.csv", "quality", 62.7, {}),
    ("credit-g.arff", "class", 76.4, {}),
    ("Heart.csv", "AHD", 83.2, {}),
    ("Raisin_Dataset.xlsx", "Class", 86.8, {}),
    ("sms.tsv", "column_1", 98.6, {"kernel": "linear"}),
]
ROWS = {
    "adult.data": 32_561,
    "adult.test": 16_281,
    "bank.csv": 4521,
    "winequality-red.csv": 1599,
    "penguins.csv": 344,
    "Telco-Customer-Churn.csv": 7043,
    "titanic_train.csv": 891,
    "titanic_test.csv": 418,
    "titanic.parquet": 891,
    "breast_cancer_kaggle_data.csv": 569,
    "wdbc.data": 569,
    "Heart.csv": 303,
    "SAheart_cr.csv": 462,
    "Dry_Bean_Dataset.csv": 10_065,
    "iris.data": 150,
    "sms.tsv": 5574,
    "credit-g.arff": 1000,
    "Raisin_Dataset.xlsx": 900,
    "heart_scale": 270,
    "vehicle.scale": 846,
}


@pytest.fixture
def upload(server, shared_data):
    def post(route, name, **fields):
        content = (shared_data / "files" / name).read_bytes()
        response = server.http.post(route, files={"file": (name, content)}, data=fields)
        assert response.is_success, response.text
        return response

    return post


@pytest.fixture
def train(upload):
    return lambda name, **fields: upload("/train/file?wait=100", name, **fields).json()["model"]


@pytest.fixture
def predict(upload):
    def rows(model, name):
        text = upload("/predict/file", name, model_id=model["id"]).content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline="")))

    return rows


@pytest.mark.parametrize(("name", "target", "reference", "options"), ACCURACIES)
def test_accuracy_is_that_of_a_careful_pipeline(train, name, target, reference, options):
    model = train(name, target=target, folds=5, **options)
    accuracy = 100 * model["validation"]["accuracy"]
    print(f"{name}: {accuracy:.1f} beside {reference}")
    assert model["n_rows"] == ROWS[name]
    assert accuracy == pytest.approx(reference, abs=POINTS)


def test_adult_predicts_its_test_file(train, predict):
    rows = predict(train("adult.data", target="column_15"), "adult.test")
    right = sum(row["prediction"] == row["column_15"].strip(" .") for row in rows)
    print(f"adult.test: {100 * right / len(rows):.1f} beside 86")
    assert len(rows) == ROWS["adult.test"]
    assert 100 * right / len(rows) == pytest.approx(86, abs=1)


def test_titanic_predicts_a_file_with_no_target_and_a_new_gap(train, predict):
    rows = predict(train("titanic_train.csv", target="Survived"), "titanic_test.csv")
    assert [int(row["PassengerId"]) for row in rows] == list(range(892, 1310))
    assert {row["prediction"] for row in rows} == {"0", "1"}


def test_parquet_gives_the_model_of_the_same_rows_in_csv(train):
    parquet, text = (train(name, target="Survived") for name in ("titanic.parquet", "titanic_train.csv"))
    for field in ("features", "n_support", "training_accuracy"):
        assert parquet[field] == text[field]


@pytest.mark.parametrize("name", ["heart_scale", "vehicle.scale"])
def test_a_libsvm_file_gives_the_model_of_scikit_learn(train, shared_data, name):

    X, y = load_svmlight_file(shared_data / "files" / name)
    model, reference = train(name), SVC().fit(X.toarray(), y)
    assert len(model["features"]) == X.shape[1]
    assert model["parameters"]["gamma"] == pytest.approx(1 / (X.shape[1] * X.toarray().var()))
    assert model["training_accuracy"] == pytest.approx(reference.score(X.toarray(), y), abs=0.005)


@pytest.mark.parametrize("name", ROWS)
def test_every_row_is_read(upload, name):
    assert upload("/datasets/file", name).json()["n_rows"] == ROWS[name]


def test_letter_scores_as_scikit_learn_does(server, shared_data):
    with np.load(shared_data / "bench" / "letter.npz") as data:
        X, y, X_test, y_test = (data[name].astype(int) for name in ("X_train", "y_train", "X_test", "y_test"))
    model = server.train({"X": X.tolist(), "y": y.tolist()}, C=10)
    predicted = np.array(server.predict(model["id"], X_test.tolist())["predictions"])
    expected = SVC(C=10).fit(X, y).predict(X_test)
    assert np.mean(predicted == expected) >= 0.997
    assert np.mean(predicted == y_test) == pytest.approx(np.mean(expected == y_test), abs=0.002)


@pytest.mark.parametrize(
    ("name", "target", "reference"),
    [("ames_train.csv", "SalePrice", 0.859), ("insurance.csv", "charges", 0.837)],
)
def test_tuned_regression_is_as_good_as_a_careful_pipeline(train, name, target, reference):
    model = train(name, target=target, task="regression", tune=True)
    r2, tuning = model["scores"]["metrics"]["r2"], model["tuning"]
    print(f"{name}: R² {r2:.3f} beside {reference}, from {len(tuning['cells'])} cells: {tuning['best']}")
    assert r2 >= reference - 0.02


def test_intervals_hold_their_share_of_californias_test_rows(server, shared_data):
    with np.load(shared_data / "bench" / "california.npz") as data:
        X, y, X_test, y_test = (data[name].tolist() for name in ("X_train", "y_train", "X_test", "y_test"))
    model = server.train({"X": X, "y": y}, task="regression", scale="standard", coverage=0.9)
    reply = server.predict(model["id"], X_test)
    inside = np.mean(np.less_equal(reply["lower"], y_test) & np.less_equal(y_test, reply["upper"]))
    print(f"california: {inside:.1%} of the test rows are inside their intervals")
    assert 0.88 <= inside <= 0.92


@pytest.mark.parametrize("seed", range(3))
def test_a_decision_rule_holds_for_unseen_churners(server, shared_data, seed):
    with (shared_data / "files" / "Telco-Customer-Churn.csv").open(newline="") as file:
        seen, unseen = train_test_split(list(csv.DictReader(file)), random_state=seed)
    churned = np.array([row["Churn"] == "Yes" for row in unseen])

    def flagged(**rule):
        model = server.train({"records": seen}, target="Churn", positive_class="Yes", **rule)
        reply = server.http.post("/predict", json={"model_id": model["id"], "records": unseen})
        return np.array(reply.json()["predictions"]) == "Yes"

    def cost(flags):
        return 5 * np.sum(churned & ~flags) + np.sum(~churned & flags)

    recall, saved = flagged(min_recall=0.9)[churned].mean(), 1 - cost(flagged(miss_cost=5)) / cost(flagged())
    print(f"Telco: min_recall=0.9 finds {recall:.1%}, and miss_cost=5 cuts the cost by {saved:.0%}")
    assert recall == pytest.approx(0.9, abs=0.045)  # three standard errors, for about 470 churners
    assert saved > 0.1
