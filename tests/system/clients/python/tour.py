"""Uses the generated client as a user would. Arguments: the URL, a key and pets.csv."""

import sys
from io import BytesIO
from pathlib import Path

from svmd_client import AuthenticatedClient, Client, models
from svmd_client.api.diagnostics import get_diagnostics, get_report, list_margins
from svmd_client.api.jobs import get_job
from svmd_client.api.models import export_model, import_model
from svmd_client.api.prediction import predict, predict_file
from svmd_client.api.training import train, train_file
from svmd_client.types import File

url, key, pets = sys.argv[1:]
client = AuthenticatedClient(url, token=key)
X = [[0, 0], [1, 1], [2, 2], [3, 3]]


def upload():
    return File(BytesIO(Path(pets).read_bytes()), "pets.csv")


def finished(job):
    assert isinstance(job, models.Job), job
    while job.status in ("queued", "running"):
        job = get_job.sync(job.id, client=client, wait=5)
    assert job.status == "succeeded", job
    return job.model


# From JSON. Labels come back with the type that they were sent with.
for no, yes in (("no", "yes"), (0, 1), ("0", "1"), (False, True)):
    body = models.TrainRequest(x=X, y=[no, no, yes, yes], kernel=models.TrainRequestKernel.LINEAR, c=10)
    line = finished(train.sync(client=client, body=body, wait=0))
    answer = predict.sync(client=client, body=models.PredictRequest(line.id, x=[[0, 1], [2, 1.5]]))
    assert repr(answer.predictions) == repr([no, yes])
    assert answer.inside_margin == [False, True]

(machine,) = get_diagnostics.sync(line.id, client=client).machines
assert abs(machine.margin - 0.5**0.5) < 1e-3
assert machine.losses.zero_one == 0
assert list_margins.sync(line.id, client=client).total == 4
assert get_report.sync(line.id, client=client).lower().startswith("<!doctype html>")

# The two options that have more than one type.
for gamma, class_weight, weight in ((0.5, {"1": 3}, 3), ("auto", "balanced", 1)):
    body = models.TrainRequest(x=X, y=[0, 0, 1, 1], gamma=gamma, class_weight=class_weight)
    parameters = finished(train.sync(client=client, body=body)).parameters
    assert parameters.gamma == 0.5
    assert parameters.class_weight["1"] == weight

# A JSON body takes plain strings and dicts, and a model's own options.
records = [{"size": size, "kind": "dog" if size > 1 else "cat"} for size in range(4)]
body = models.TrainRequest(records=records, target="kind", kernel="linear", class_weight={"dog": 2})
first = finished(train.sync(client=client, body=body))
assert (first.parameters.kernel, first.request["scale"]) == ("linear", "auto")
for options in (first.parameters, first.request):
    body = models.TrainRequest.from_dict(options.to_dict() | {"records": records, "target": "kind"})
    assert finished(train.sync(client=client, body=body)).parameters == first.parameters

# From a file. The client sends every default, even those of other algorithms.
form = models.TrainFileRequest(upload(), target="kind", tune=True, folds=2, c_grid=[1, 10], gamma_grid=[0.5])
table = finished(train_file.sync(client=client, body=form, wait=0))
assert table.features == ["weight", "coat"]
assert sorted(cell.c for cell in table.tuning.cells) == [1, 10]
record = {"weight": 26, "coat": "long"}
answer = predict.sync(client=client, body=models.PredictRequest(table.id, records=[record]))
assert answer.predictions == ["dog"]
scored = predict_file.sync(client=client, body=models.PredictFileRequest(upload(), table.id))
assert "3.1,short,cat,cat," in scored
output = models.PredictFileRequestOutput.PARQUET
form = models.PredictFileRequest(upload(), table.id, keep=["coat"], output=output)
assert predict_file.sync_detailed(client=client, body=form).content.startswith(b"PAR1")

# Bytes out and in again.
archive = export_model.sync(table.id, client=client)
copy = import_model.sync(client=client, body=models.ImportModelRequest(File(archive.payload, "pets.svmd")))
assert copy.features == table.features

problem = predict.sync(client=client, body=models.PredictRequest(line.id, x=[[1, 2, 3]]))
assert isinstance(problem, models.Problem)
assert (problem.status, problem.code) == (422, "wrong_feature_count")
assert get_job.sync("any", client=Client(url)).code == "missing_key"
print("The tour is complete.")
