"""Schemathesis against a live server: no 5xx, and no reply that the document does not describe.

FUZZ_EXAMPLES and FUZZ_SEED make a deeper or a different run.
"""

import json
import os
from contextlib import closing

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.live import ROOT, Server

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
DOCUMENT = json.loads((ROOT / "openapi.json").read_text())
API = schemathesis.openapi.from_dict(DOCUMENT)
OPERATIONS = [API[path][verb] for path, item in DOCUMENT["paths"].items() for verb in item]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
PETS = (ROOT / "tests" / "system" / "clients" / "pets.csv").read_bytes()
MATRIX = {"X": [[n / 4, n // 3] for n in range(12)], "y": ["low"] * 4 + ["mid"] * 4 + ["high"] * 4}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    """A server of its own, with something of each kind for requests to find."""
    with closing(Server(tmp_path_factory.mktemp("fuzzing"))) as server:
        server.ready()
        models = [
            server.train(MATRIX, kernel="linear", name="line"),
            server.train(MATRIX, algorithm="adaboost", rounds=3),
            server.train(MATRIX, algorithm="logistic_regression"),
            server.train_file(PETS, target="kind", probability=True),
        ]
        known = {
            "model_id": [model["id"] for model in models],
            "job_id": [job["id"] for job in server.get("/jobs")["items"]],
            "dataset_id": [server.upload("/datasets/file", PETS).json()["id"]],
        }
        yield server, known
        errors = [job["error"] for job in server.get("/jobs", limit=100_000)["items"] if job["error"]]
        assert [error for error in errors if error["status"] >= 500] == []
        assert "Traceback" not in server.log(), server.log()


def ground(case, known, draw):
    """Random requests nearly all fail the first check. This one names real things, and keeps a few fields."""
    for part in (case.path_parameters, case.body):
        if isinstance(part, dict) and case.method != "DELETE":
            part.update(
                {name: draw(st.sampled_from(known[name])) for name in sorted(known.keys() & part.keys())}
            )
    if not (isinstance(case.body, dict) and case.body):
        return
    content = DOCUMENT["paths"][case.path][case.method.lower()]["requestBody"]["content"]
    name = next(iter(content.values()))["schema"]["$ref"].rpartition("/")[2]
    schema = DOCUMENT["components"]["schemas"][name]
    if "file" in schema["properties"]:
        sound = {
            name: each["examples"][0] for name, each in schema["properties"].items() if "examples" in each
        }
        sound["file"] = sound["file"].encode()
    else:
        sound = schema["examples"][0] | (MATRIX if case.path == "/train" else {})
    kept = [*draw(st.lists(st.sampled_from(sorted(case.body)), max_size=3)), "model_id"]
    case.body = sound | {name: case.body[name] for name in kept if name in case.body}


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_every_reply_is_in_the_document(target, operation):
    server, known = target
    has_input = operation.body or any(True for _ in operation.iter_parameters())
    modes = list(GenerationMode) if has_input else [GenerationMode.POSITIVE]

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), st.data())
    def check(case, data):
        if data.draw(st.sampled_from([True, True, False])):
            ground(case, known, data.draw)
        if "wait" in operation.query:
            case.query = (case.query or {}) | {"wait": 0 if case.path.startswith("/compare") else 2}
        # The document gives a route one content type, which for /predict/file is that of its default.
        is_default = not isinstance(case.body, dict) or case.body.get("output") not in ("parquet", "jsonl")
        wanted = [each for each in CHECKS if is_default or each is not checks.content_type_conformance]
        response = case.call_and_validate(base_url=server.url, checks=wanted, timeout=120)
        if response.status_code == 202:  # or it would hold up the jobs behind it
            server.http.post(f"/jobs/{response.json()['id']}/cancel")

    check()
