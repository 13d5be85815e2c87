"""A server with SVMD_DEVICE=cuda. CuPy has a stand-in, unless pytest is given --gpu."""

from numpy.testing import assert_allclose

from svmd import SVC
from tests.solver.examples import clouds
from tests.support.live import ROOT, problem

STAND_IN = {"PYTHONPATH": str(ROOT / "tests" / "support" / "stand_in"), "CUPY_GPU_MEMORY_LIMIT": "500000"}


def test_a_server_fits_and_predicts_on_the_gpu_and_its_models_need_none(launch, request):
    real = request.config.getoption("--gpu")
    server, without_gpu = launch(device="cuda", variables={} if real else STAND_IN), launch(workers=0)
    (X, y), (rows, labels) = clouds(1000, distance=1), clouds(12_000, seed=1)
    data, batch = {"X": X.tolist(), "y": y.tolist()}, rows[:3000].tolist()
    model = server.ready().train(data, tol=1e-6, folds=2)
    on_landmarks = server.train(data, landmarks=30)
    for each in (model, on_landmarks):
        assert (each["computed_on"], each["converged"]) == ("cuda", True)
    values = server.predict(model["id"], batch)["decision_values"]
    assert_allclose(values, SVC(tol=1e-6).fit(X, y).decision_function(batch), atol=1e-3)
    assert_allclose(without_gpu.ready().predict(model["id"], batch)["decision_values"], values, atol=1e-10)
    if real:
        return
    # Only a batch that goes to the device can use up its memory.
    for path, body in (
        ("/predict", {"model_id": model["id"]}),
        (f"/models/{model['id']}/evaluate", {"y": labels.tolist()}),
    ):
        reply = server.http.post(path, json=body | {"X": rows.tolist()})
        assert "GPU ran out of memory" in problem(reply, 503, "backend_unavailable")["detail"]
    assert server.predict(model["id"], batch)["decision_values"] == values


def test_a_server_without_a_gpu_does_not_start(launch):
    server = launch(device="cuda", variables={"CUDA_VISIBLE_DEVICES": ""})
    assert server.process.wait(60) == 1
    (line,) = server.log().splitlines()
    assert line.startswith("Cannot start. The device cuda needs")
