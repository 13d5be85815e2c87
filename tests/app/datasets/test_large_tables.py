"""Tables that are read, stored and prepared in parts. Most tests shrink the parts to fit small data."""

import io
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from sqlalchemy import create_engine

from svmd.app.data.columns import spill
from svmd.app.data.features import encoding
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.data.readers import parquet
from svmd.app.data.tables import serialization
from svmd.app.db.bundles import Bundle
from svmd.app.http.uploads import Upload
from svmd.app.settings import Settings
from svmd.app.training.input import TrainingInput
from svmd.app.training.intake import accept
from svmd.app.training.job import train_model
from svmd.app.training.schemas import TrainFileRequest
from svmd.solver.control import Control
from tests.support.live import Worker, eventually, problem


def shrink(monkeypatch, cells):
    monkeypatch.setattr(spill, "LARGE_CELLS", cells)
    monkeypatch.setattr(encoding, "BLOCK_CELLS", cells)
    monkeypatch.setattr(parquet, "PART_CELLS", cells)
    monkeypatch.setattr(serialization, "PART_CELLS", cells)


def as_the_job_reads_it(frame, path, **options):
    """The job's input after a round trip through its stored form, and the number of its table's parts."""
    frame.write_parquet(path)
    request = TrainFileRequest(file=Upload(path, None), **options)
    bundle = accept(request, create_engine("sqlite://"), Settings()).to_bundle()
    stored, parts = Bundle.from_bytes(bundle.to_bytes()), list(bundle.table()) if bundle.table else []
    return TrainingInput.from_bundle(Bundle(stored.facts, stored.arrays, parts.__iter__)), len(parts)


def mixed(n=300):
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "row_id": np.arange(n),
            "^x.*$": pl.Series(random.normal(size=n)).scatter([3, 200], None),
            "pair": [{"a": int(a)} for a in random.integers(3, size=n)],
            "single": random.normal(size=n).astype(np.float32),
            "__index_level_0__": np.arange(n),
            "day": np.datetime64("2024-01-01") + random.integers(90, size=n),
            "town": pl.Series(random.choice(["a", "b", "c"], n), dtype=pl.Categorical),
            "weight": random.integers(3, size=n),
            "label": pl.Series(random.integers(2, size=n)).scatter([7], None),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {"target": "label", "positive_class": "0", "weight_column": "weight", "folds": 3},
        {"target": "single", "task": "regression", "time_column": "day", "categorical": ["weight"]},
        {"task": "anomaly", "ignore": ["label"], "scale": "minmax"},
    ],
)
def test_a_table_in_parts_gives_the_job_what_a_whole_one_does(monkeypatch, tmp_path, options):
    whole, none = as_the_job_reads_it(mixed(), tmp_path / "rows", **options)

    def prepared(examples):
        preparation = fit_preparation(examples, whole.options["scale"], 10**6)
        return preparation.transform(examples), preparation.training_warnings(examples)

    X, warnings = prepared(whole.examples)
    shrink(monkeypatch, 600)
    parted, n_parts = as_the_job_reads_it(mixed(), tmp_path / "rows", **options)
    assert (none, n_parts, parted.options) == (0, 4, whole.options)
    for examples in (parted.examples, pickle.loads(pickle.dumps(parted.examples))):
        assert examples.to_bundle().facts == whole.examples.to_bundle().facts
        assert examples.data_hash() == whole.examples.data_hash()
        np.testing.assert_allclose(prepared(examples)[0], X, atol=1e-9)
        assert prepared(examples)[1] == warnings != []
    rows = np.arange(290, 0, -2)
    assert parted.examples.take(rows).data_hash() == whole.examples.take(rows).data_hash()


def test_a_job_holds_little_more_than_its_prepared_matrix(monkeypatch, tmp_path):
    """Counts NumPy's arrays. Polars's table is gone by then."""
    shrink(monkeypatch, 20_000)
    cells = np.random.default_rng(0).normal(size=(20_000, 50))
    frame = pl.DataFrame(cells)
    tracemalloc.start()
    try:
        data, _ = as_the_job_reads_it(frame, tmp_path / "rows", task="regression", target="column_0")
        tracemalloc.reset_peak()
        preparation = fit_preparation(data.examples, "standard", 10**7)
        X = preparation.transform(data.examples)
        preparation.training_warnings(data.examples)
        data.examples.data_hash()
        assert X.nbytes < tracemalloc.get_traced_memory()[1] < 1.4 * X.nbytes
    finally:
        tracemalloc.stop()


def test_a_large_table_needs_no_database_and_gives_the_same_model(monkeypatch, tmp_path):
    def trained():
        mixed().write_parquet(path := tmp_path / "rows")
        request = TrainFileRequest(file=Upload(path, None), target="label", folds=3, landmarks=20)
        data = accept(request, None, Settings())
        assert data.examples.origin is None  # which would keep the table
        model = train_model(data, Control(), print)
        return model.summary, Bundle.from_bytes(model.parts["sample"]).arrays["X"]

    whole, X = trained()
    shrink(monkeypatch, 600)
    parted, parted_X = trained()
    np.testing.assert_allclose(parted_X, X, atol=1e-9)
    assert (parted.data_hash, parted.validation) == (whole.data_hash, whole.validation)


@pytest.mark.also_on_postgres
def test_jobs_refer_to_a_large_dataset_and_outlive_it(launch):
    server = launch(workers=0).ready()
    X, file = np.random.default_rng(0).normal(size=(22_000, 100)), io.BytesIO()
    X[:, 0] += 2 * np.sign(X[:, 0])
    pl.DataFrame(X).with_columns(y=X[:, 0] > 0).write_parquet(file)

    def upload(_):
        headers = {"Idempotency-Key": "once"}
        return server.http.post("/datasets/file", files={"file": file.getvalue()}, headers=headers).json()[
            "id"
        ]

    def sizes():
        return dict(server.sql("SELECT owner_id, sum(length(data)) FROM chunks GROUP BY owner_id"))

    with ThreadPoolExecutor(2) as threads:
        (dataset_id,) = set(threads.map(upload, range(2)))
    assert list(sizes()) == [dataset_id]
    body = {"dataset_id": dataset_id, "target": "y"}
    trained, cancelled = (server.submit(body | {"kernel": "linear"}) for _ in range(2))
    compared = server.http.post("/compare?wait=0", json=body | {"families": ["naive_bayes"]}).json()["id"]
    assert max(sizes()[job] for job in (trained, compared)) < 10_000 < X.nbytes < sizes()[dataset_id]

    server.http.delete(f"/datasets/{dataset_id}").raise_for_status()
    server.http.post(f"/jobs/{cancelled}/cancel").raise_for_status()
    problem(server.http.post("/train", json=body), 404, "dataset_not_found")
    launch(Worker)
    model = server.get(f"/jobs/{trained}", wait=60)["model"]
    assert (model["n_rows"], model["training_accuracy"]) == (22_000, 1)
    assert server.get(f"/jobs/{compared}", wait=60)["status"] == "succeeded"
    eventually(lambda: list(sizes()) == [model["id"]])
