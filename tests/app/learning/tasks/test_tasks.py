import json

import numpy as np
import pytest

from tests.support.live import LINE, ROOT, problem

ROWS = {"X": np.arange(24.0).reshape(12, 2).tolist(), "y": [0] * 6 + [1] * 6}
REGRESSION, ANOMALY = {"task": "regression"}, {"task": "anomaly", "y": None}


def released(name):
    return json.loads((ROOT / "tests" / "releases" / "0.1.0" / name).read_text())


@pytest.mark.parametrize(
    ("options", "refused"),
    [
        ({}, {"epsilon": 0.2}),
        ({}, {"coverage": 0.5}),
        ({"tune": True}, {"epsilon_grid": [1]}),
        ({"tune": True}, {"metric": "r2"}),
        ({"nu": 0.5}, {"C": 2}),
        ({"nu": 0.5}, {"loss": "squared_hinge"}),
        ({"nu": 0.5, "tune": True}, {"C_grid": [1]}),
        ({"nu": 0.5, "kernel": "linear"}, {"tune": True}),
        ({"multiclass": "ovr"}, {"nu": 0.5}),
        ({"hard_margin": True}, {"nu": 0.5}),
        ({"algorithm": "adaboost"}, {"multiclass": "ovr"}),
        (REGRESSION, {"algorithm": "logistic_regression"}),
        (REGRESSION, {"probability": True}),
        (REGRESSION, {"class_weight": "balanced"}),
        (REGRESSION, {"hard_margin": True}),
        (REGRESSION, {"multiclass": "ovr"}),
        (REGRESSION | {"nu": 0.5}, {"epsilon": 0.2}),
        (REGRESSION | {"tune": True}, {"epsilon": 0.2}),
        (REGRESSION | {"tune": True}, {"metric": "f1"}),
        (ANOMALY, {"algorithm": "adaboost"}),
        (ANOMALY, {"y": LINE["y"]}),
        (ANOMALY, {"target": "y"}),
        (ANOMALY, {"C": 2}),
        (ANOMALY, {"tune": True}),
    ],
)
def test_an_option_that_has_no_effect_is_refused(server, options, refused):
    response = server.http.post("/train", json=LINE | options | refused)
    assert [problem(response, 422, "option_does_not_apply")["field"]] == list(refused)


def test_every_task_takes_the_defaults_that_a_generated_client_sends(server):
    document = released("openapi.json")
    fields = document["components"]["schemas"]["TrainRequest"]["properties"]
    body = {name: field["default"] for name, field in fields.items() if "default" in field} | ROWS
    tuned = {"tune": True, "folds": 2, "gamma_grid": [0.1]}
    kinds = [{}, {"nu": 0.5} | tuned, {"multiclass": "ovr"}, REGRESSION | tuned, ANOMALY | {"folds": 2}]
    for kind in kinds:
        server.train(body | kind, name="every_task")
    # 0.1.0 reads format 1 alone, and would misread all but the first.
    assert server.sql("SELECT format FROM models WHERE name = 'every_task' ORDER BY version") == [
        (1,),
        *[(2,)] * 4,
    ]

    assert server.http.put("/models/every_task@4/aliases/live").status_code == 200
    assert isinstance(server.predict("every_task@live", [[3, 4]])["predictions"][0], float)
