from importlib import import_module

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from scipy.sparse import csr_array, random_array

from svmd.app.db import blobs
from svmd.app.db.bundles import Bundle
from svmd.app.db.database import connect, metadata
from svmd.app.db.migrate import migrate
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.training.schemas import TrainOptions
from svmd.solver.control import Control


@pytest.fixture
def connection(database_url):
    engine = connect(database_url.replace("svmd.db", "new/folder/svmd.db"))
    migrate(engine)
    with engine.connect() as connection:
        yield connection
    engine.dispose()


@pytest.mark.also_on_postgres
def test_the_migrations_make_the_tables_that_the_code_declares(connection):
    import_module("svmd.app.server")  # and with it every module that declares a table
    assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.also_on_postgres
def test_a_large_payload_is_stored_in_chunks(connection):
    data = np.random.default_rng(0).bytes(11 * blobs.CHUNK_BYTES + 1)
    blobs.write(connection, "owner", "part", data)
    assert len(connection.execute(blobs.chunks.select()).all()) == 12
    assert blobs.read(connection, "owner", "part") == data


def test_a_bundle_never_holds_a_pickle():
    with pytest.raises(ValueError, match="allow_pickle"):
        Bundle(arrays={"objects": np.array([object()])}).to_bytes()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_sparse_model_is_stored_sparse_and_answers_identically(kernel):
    X = csr_array(random_array((60, 500), density=0.02, rng=0))
    svm, options = ALGORITHMS["svm"], TrainOptions(kernel=kernel).model_dump()
    fitted = svm.fit(X, np.arange(60) % 3, np.ones(60), options, Control())
    stored = Bundle.from_bytes(fitted.predictor.to_bytes())
    assert isinstance(stored.arrays["support_vectors"], csr_array)
    assert stored.arrays["support_vectors"].shape[0] == fitted.n_support <= 60
    values = [
        svm.load_predictor(bundle).predict(X, True).pair_values for bundle in (stored, fitted.predictor)
    ]
    np.testing.assert_array_equal(*values)


def test_a_model_keeps_every_margin_and_a_bounded_sample(server):
    X = np.random.default_rng(0).normal(size=(1500, 2))
    model = server.train({"X": X.tolist(), "y": (X[:, 0] > 0).tolist()})
    rows = server.sql(f"SELECT part, data FROM chunks WHERE owner_id = '{model['id']}'")
    parts = {part: Bundle.from_bytes(data).arrays for part, data in rows}
    assert parts["diagnostics"]["margins"].shape == (1500, 1)
    assert max(map(len, parts["predictor"].values())) < 1500
    assert len(parts["sample"]["rows"]) == 1000
    np.testing.assert_array_equal(parts["sample"]["X"], X[parts["sample"]["rows"]])


@pytest.mark.parametrize(("kernel", "predicts"), [("linear", 200), ("rbf", 404)])
def test_support_vectors_are_read_only_by_what_needs_them(server, kernel, predicts):
    random = np.random.default_rng(0)
    noise = {"X": random.normal(size=(6000, 2)).tolist(), "y": random.integers(2, size=6000).tolist()}
    model_id = server.train(noise, kernel=kernel)["id"]
    server.sql(f"DELETE FROM chunks WHERE owner_id = '{model_id}' AND part = 'vectors'")
    assert server.get(f"/models/{model_id}/diagnostics")["machines"][0]["n_support"] > 5000
    assert server.get(f"/models/{model_id}/margins")["total"] == 6000
    assert server.http.post("/predict", json={"model_id": model_id, "X": [[0, 0]]}).status_code == predicts
    assert server.http.get(f"/models/{model_id}/support-vectors").status_code == 404


def test_an_array_set_apart_is_counted_and_read_once():
    whole, reads = Bundle(arrays={"small": np.ones(2), "large": np.ones(100)}), []
    rest, apart = whole.split_off("large")
    joined = Bundle.from_bytes(rest.to_bytes()).with_lazy_array(lambda: reads.append(1) or apart)
    assert (joined.nbytes, reads) == (whole.nbytes, [])
    assert joined.arrays["large"].sum() == joined.arrays["large"].size == 100
    assert (joined.nbytes, reads) == (whole.nbytes, [1])
