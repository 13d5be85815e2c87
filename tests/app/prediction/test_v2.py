"""The Open Inference Protocol, through Triton's own client, and by hand for what that client cannot send."""

import gzip
import json
import struct
import zlib
from contextlib import closing

import ml_dtypes
import numpy as np
import pytest
import tritonclient.http as triton
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support.forms import FORMS, trained
from tests.support.live import LINE, eventually

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 100, (300, 4)).astype(float)
SPECIES = np.array(["setosa", "versicolor", "vírginica 🌸"])[(X[:, 0] // 34).astype(int)].tolist()
CUSTOMERS = [
    {"age": 20 + row % 40, "plan": ["basic", "plus", "pro"][row % 3], "since": f"2020-{row % 12 + 1:02}-15"}
    | {"churn": row % 3 == 0 or row % 40 > 30}
    for row in range(90)
]
JSON_LENGTH = "Inference-Header-Content-Length"
INFER = "/v2/models/flowers/infer"

both_ways = pytest.mark.parametrize("binary", [True, False], ids=["binary", "json"])


def connect(server):
    return closing(triton.InferenceServerClient(server.url.removeprefix("http://"), network_timeout=120))


@pytest.fixture(scope="module")
def client(server):
    server.train({"X": X.tolist(), "y": SPECIES}, name="flowers", probability=True)
    server.train({"records": CUSTOMERS, "target": "churn"}, name="customers")
    with connect(server) as client:
        yield client


def tensor(name, values, binary=True):
    values = np.asarray(values)
    made = triton.InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype))
    return made.set_data_from_numpy(values, binary_data=binary)


def values(result, name="predictions"):
    found = result.as_numpy(name).tolist()
    return [value.decode() if isinstance(value, bytes) else value for value in found]


def warnings(result):
    return json.loads(result.get_response()["parameters"]["warnings"])


def assert_same(result, prediction):
    given = {output["name"] for output in result.get_response()["outputs"]}
    assert given == {name for name, value in prediction.items() if value} - {"model_id", "warnings"}
    assert values(result) == prediction["predictions"]
    for name in given - {"predictions"}:
        found, expected = (np.array(each, float) for each in (result.as_numpy(name), prediction[name]))
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
    assert warnings(result) == prediction["warnings"]
    assert result.get_response()["parameters"]["model_id"] == prediction["model_id"]


def refusal(response, status, code):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json")
    assert response.json()["code"] == code, response.text
    return response.json()["error"]


def post(server, request, tensors=b"", path=INFER):
    text = json.dumps(request).encode()
    return server.http.post(path, content=text + tensors, headers={JSON_LENGTH: str(len(text))})


def row(**changes):
    return {"name": "X", "shape": [1, 4], "datatype": "FP64", "data": [1, 2, 3, 4]} | changes


def binary_row(size, **changes):
    return row(data=None, parameters={"binary_data_size": size}, **changes)


def test_health_and_metadata(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    assert [client.is_model_ready("flowers", version) for version in ("", "1", "2")] == [True, True, False]
    flowers = client.get_model_metadata("flowers")
    assert (flowers["name"], flowers["versions"]) == ("flowers", ["1"])
    assert flowers["inputs"] == [{"name": "X", "datatype": "FP64", "shape": [-1, 4]}]
    inputs = client.get_model_metadata("customers", "1")["inputs"]
    assert {each["name"]: each["datatype"] for each in inputs} == {
        "age": "FP64",
        "plan": "BYTES",
        "since": "BYTES",
    }
    assert client.get_model_config("customers")["input"][1] == {
        "name": "plan",
        "data_type": "TYPE_STRING",
        "dims": [-1],
    }


@both_ways
def test_every_declared_output_is_what_predict_gives(server, client, binary):
    declared = client.get_model_metadata("flowers")["outputs"]
    outputs = [triton.InferRequestedOutput(each["name"], binary) for each in declared]
    result = client.infer("flowers", [tensor("X", X, binary)], outputs=outputs, request_id="first")
    assert_same(result, server.predict("flowers", X.tolist(), include_pairs=True))
    assert result.get_response()["id"] == "first"
    for each in declared:
        given = result.get_output(each["name"])
        assert (given["datatype"], given["shape"]) == (each["datatype"], [len(X), *each["shape"][1:]])
        assert ("data" not in given) == binary


@both_ways
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_svm_declares_and_gives_what_predict_does(server, client, form, binary):
    model, rows, _ = trained(server, form)
    metadata = client.get_model_metadata(model["id"])
    if records := rows.get("records"):
        types = {
            each["name"]: object if each["datatype"] == "BYTES" else float for each in metadata["inputs"]
        }
        columns = {name: np.array([row[name] for row in records], kind) for name, kind in types.items()}
    else:
        columns = {"X": rows["X"]}
    outputs = [triton.InferRequestedOutput(each["name"], binary) for each in metadata["outputs"]]
    result = client.infer(model["id"], [tensor(*each, binary) for each in columns.items()], outputs=outputs)
    request = {"model_id": model["id"], "include_pairs": bool(model["classes"])} | rows
    expected = server.http.post("/predict", json=request).json()
    assert_same(result, expected)
    for each in metadata["outputs"]:
        given = result.get_output(each["name"])
        assert (given["datatype"], given["shape"][1:]) == (each["datatype"], each["shape"][1:])


def test_outputs_come_as_requested(client):
    asked = [("inside_margin", True), ("distances", False), ("predictions", True)]
    outputs = [triton.InferRequestedOutput(*each) for each in asked]
    result, whole = (client.infer("flowers", [tensor("X", X)], outputs=each) for each in (outputs, None))
    assert [(each["name"], "data" not in each) for each in result.get_response()["outputs"]] == asked
    assert all(values(result, name) == values(whole, name) != [] for name, _ in asked)


@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefd", ml_dtypes.bfloat16])
def test_every_numeric_datatype(server, client, dtype):
    rows = (X[:20] - (0 if np.dtype(dtype).kind == "u" else 7.5)).astype(dtype)
    expected = server.predict("flowers", rows.astype(float).tolist())
    for binary in (True, dtype is ml_dtypes.bfloat16):
        assert_same(client.infer("flowers", [tensor("X", rows, binary)]), expected)


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compression_both_ways(server, client, algorithm):
    options = {"request_compression_algorithm": algorithm, "response_compression_algorithm": algorithm}
    assert_same(client.infer("flowers", [tensor("X", X)], **options), server.predict("flowers", X.tolist()))
    request = {"inputs": [row(shape=X.shape, data=X.tolist())]}
    for accepted, used in ((f"br, {algorithm};q=0.5", algorithm), (f"{algorithm};q=0", None)):
        reply = server.http.post(INFER, json=request, headers={"Accept-Encoding": accepted})
        assert reply.headers.get("content-encoding") == used


def test_a_large_batch(client):
    result = client.infer("flowers", [tensor("X", np.tile(X, (120, 1)))])
    assert values(result) == values(client.infer("flowers", [tensor("X", X)])) * 120


@pytest.mark.parametrize(
    ("labels", "datatype", "given"),
    [
        ([-3, 2**62], "INT64", None),
        ([False, True], "BOOL", None),
        ([1, 2.5], "FP64", None),
        (["", "1"], "BYTES", None),
        ([1, 10**30], "BYTES", ["1", str(10**30)]),
    ],
)
def test_labels_keep_their_type(server, client, labels, datatype, given):
    model = server.train(y=[labels[at] for at in LINE["y"]])
    for binary in (True, False):
        outputs = [triton.InferRequestedOutput("predictions", binary)]
        result = client.infer(model["id"], [tensor("X", [[0, 0], [3, 3]])], outputs=outputs)
        assert (result.get_output("predictions")["datatype"], values(result)) == (datatype, given or labels)


@pytest.mark.parametrize("options", [{"algorithm": "adaboost"}, {"algorithm": "logistic_regression"}])
def test_other_algorithms_and_undefined_distances(server, client, options):
    model = server.train(**options)
    expected = server.predict(model["id"], LINE["X"])
    expected["distances"] = np.array(expected["distances"], float).tolist()
    assert_same(client.infer(model["id"], [tensor("X", LINE["X"])]), expected)


@both_ways
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_a_table_takes_columns_with_gaps_and_gives_its_warnings(server, client, binary, shape):
    columns = {
        "since": np.array(["2020-03-15", "", "2020-07-01"], object),
        "age": np.array([25, np.nan, 58], np.float32),
        "plan": np.array(["basic", "", "platinum"], object),
        "spare": np.array([1, 2, 3]),
    }
    result = client.infer(
        "customers", [tensor(name, v.reshape(shape), binary) for name, v in columns.items()]
    )
    records = [
        {"since": "2020-03-15", "age": 25, "plan": "basic"},
        {"since": None, "age": None, "plan": None},
        {"since": "2020-07-01", "age": 58, "plan": "platinum"},
    ]
    assert_same(result, server.predict_records("customers", records))
    assert len(warnings(result)) >= 2


def test_a_numeric_table_takes_columns_or_a_matrix(server, client):
    records = [dict(zip("abcd", cells, strict=True)) | {"y": y} for cells, y in zip(X, SPECIES, strict=True)]
    model = server.train({"records": records, "target": "y"})["id"]
    expected = server.predict_records(model, records)
    columns = [tensor(name, column) for name, column in zip("abcd", X.T, strict=True)]
    assert_same(client.infer(model, columns[::-1]), expected)
    assert_same(client.infer(model, [tensor("X", X)]), expected)
    with pytest.raises(InferenceServerException, match="needs 'd'"):
        client.infer(model, columns[:3])
    with pytest.raises(InferenceServerException, match="an input for each column"):
        client.infer("customers", [tensor("X", X[:, :3])])


def test_json_is_flat_or_nested_and_a_lone_matrix_has_any_name(server, client):
    forms = [
        row(),
        row(data=[[1, 2, 3, 4]]),
        row(shape=[4]),
        row(name="input-0", parameters={"content_type": "np"}),
    ]
    expected = server.predict("flowers", [[1, 2, 3, 4]])["probabilities"][0]
    for form in forms:
        reply = server.http.post(INFER, json={"model_name": "flowers", "inputs": [form], "outputs": None})
        assert reply.json()["outputs"][-1]["data"] == pytest.approx(expected)
    gap = server.http.post(INFER, json={"inputs": [row(data=[1, None, 3, 4])]}).json()
    assert "'x1'" in gap["parameters"]["warnings"]


def test_a_version_is_a_number_or_an_alias_and_is_counted(server, client):
    first, _ = server.train(name="turns"), server.train(name="turns", y=[1, 1, 0, 0])
    server.http.put("/models/turns@1/aliases/production")
    for version, number, label in (("", "2", 1), ("1", "1", 0), ("production", "1", 0)):
        result = client.infer("turns", [tensor("X", [[0, 0]])], model_version=version)
        assert (result.get_response()["model_version"], values(result)) == (number, [label])
    assert client.get_model_metadata("turns", "production")["versions"] == ["1", "2"]
    metrics = server.http.get("/metrics").text.splitlines()
    assert any(first["id"] in line and "rows_total" in line and line.endswith(" 2.0") for line in metrics)
    assert any('route="/v2/models/{name}/versions/{version}/infer"' in line for line in metrics)


@pytest.mark.parametrize(
    ("inputs", "tensors", "code", "says"),
    [
        ([], b"", "invalid_value", "inputs"),
        ([row()] * 100_001, b"", "invalid_value", "at most 100000"),
        ([{"name": "X"}], b"", "missing_field", "inputs[0].shape"),
        ([row(shape=[-1, 4])], b"", "invalid_value", "shape[0]"),
        ([row(shape=[1, 2, 2])], b"", "invalid_value", "at most 2"),
        ([row(shape=[0, 4], data=[])], b"", "invalid_value", "empty"),
        ([row(shape=[2**62, 2**62])], b"", "too_many_cells", "limit"),
        ([row(shape=[2, 4])], b"", "length_mismatch", "takes 8"),
        ([row(shape=[2, 2])], b"", "wrong_feature_count", "4 features"),
        ([row(shape=[2, 2], data=[[1], [2, 3, 4]])], b"", "ragged_rows", "row 0"),
        ([row(datatype="fp64")], b"", "invalid_value", "'FP64'"),
        ([row(datatype="BYTES")], b"", "invalid_value", "holds numbers"),
        ([row(data=[1, 2, "3", 4])], b"", "invalid_value", "value 2"),
        ([row(data=[1, 2, 10**400, 4])], b"", "invalid_value", "beyond FP64"),
        ([row(data=[1, 2, np.inf, 4])], b"", "invalid_value", "[0, 2]"),
        ([row(data=None)], b"", "invalid_value", "either data"),
        ([row(), row()], b"", "invalid_value", "repeated"),
        ([row(), row(name="Y")], b"", "invalid_value", "one matrix alone"),
        ([row(shape=[4]), row(name="Y", shape=[1], data=[1])], b"", "length_mismatch", "same rows"),
        ([row(parameters={"shared_memory_region": "a"})], b"", "option_does_not_apply", "shared memory"),
        ([row()], b"spare", "length_mismatch", "5 follow"),
        ([binary_row(32)], bytes(31), "length_mismatch", "31 follow"),
        ([binary_row(16)], bytes(16), "length_mismatch", "takes 32"),
        ([binary_row(-1)], b"", "invalid_value", "binary_data_size"),
        ([binary_row(5, shape=[1], datatype="BYTES")], b"\xff\xff\xff\xffa", "length_mismatch", "strings"),
        ([binary_row(5, shape=[1], datatype="BYTES")], struct.pack("<IB", 1, 255), "invalid_value", "UTF-8"),
    ],
)
def test_a_bad_tensor_is_refused_with_its_cause(server, client, inputs, tensors, code, says):
    assert says in refusal(post(server, {"inputs": inputs}, tensors), 422, code)


@pytest.mark.parametrize(
    ("content", "headers", "status", "code"),
    [
        (b"", {}, 400, "invalid_json"),
        (b"[" * 100_000, {}, 400, "invalid_json"),
        (b"{}", {JSON_LENGTH: "3"}, 400, "bad_request"),
        (b"{}", {JSON_LENGTH: "-1"}, 400, "bad_request"),
        (b"{}", {"Content-Encoding": "gzip"}, 400, "bad_request"),
        (zlib.compress(b"{}")[:-1], {"Content-Encoding": "deflate"}, 400, "bad_request"),
        (b"{}", {"Content-Encoding": "br"}, 415, "unsupported_media_type"),
        (b"{}", {"Origin": "https://other.example"}, 403, "foreign_origin"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_body_is_refused(server, client, content, headers, status, code):
    refusal(server.http.post(INFER, content=content, headers=headers), status, code)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["flowers", "customers"]), st.data())
def test_any_bytes_of_any_datatype_are_answered_or_refused(server, client, model, data):
    widths = {"FP64": 8, "FP32": 4, "FP16": 2, "BF16": 2, "UINT64": 8, "INT8": 1, "BOOL": 1, "BYTES": 4}
    inputs, tensors = [], b""
    for name in ["X"] if model == "flowers" else ["age", "plan", "since"]:
        datatype = data.draw(st.sampled_from(list(widths)))
        shape = data.draw(st.sampled_from([[2, 4], [4], []] if name == "X" else [[1], [1, 1], []]))
        size = widths[datatype] * int(np.prod(shape))
        inputs.append(binary_row(size, name=name, shape=shape, datatype=datatype))
        tensors += data.draw(st.binary(min_size=size, max_size=size))
    assert post(server, {"inputs": inputs}, tensors, f"/v2/models/{model}/infer").status_code in (200, 422)


@pytest.mark.parametrize("datatype", ["FP64", "BOOL", "BYTES"])
def test_any_json_value_in_any_column_is_answered_or_refused(server, client, datatype):
    for value in (None, True, -0.0, np.nan, -np.inf, 1e308, 10**400, "\0", "\ud800", [], {"a": 1}):
        for odd in ("age", "plan", "since"):
            inputs = [
                row(name=name, shape=[1], datatype=datatype, data=[value if name == odd else None])
                for name in ("age", "plan", "since")
            ]
            reply = post(server, {"inputs": inputs}, path="/v2/models/customers/infer")
            assert reply.status_code in (200, 400, 422), (odd, value)


def test_unknown_routes_models_and_outputs_are_errors_of_the_protocol(server, client):
    refusal(server.http.get(INFER), 405, "method_not_allowed")
    with pytest.raises(InferenceServerException, match=r"\[404\] There is no route"):
        client.get_model_repository_index()
    with pytest.raises(InferenceServerException, match=r"\[404\] There is no model 'flowers@9'"):
        client.infer("flowers", [tensor("X", X)], model_version="9")
    with pytest.raises(InferenceServerException, match=r"\[422\] This model has no output 'decision_values'"):
        client.infer("flowers", [tensor("X", X)], outputs=[triton.InferRequestedOutput("decision_values")])


def test_a_reply_of_long_labels_is_bounded(server, client):
    model = server.train(X=[[0], [1]], y=["a" * 1000, "b"])["id"]
    with pytest.raises(InferenceServerException, match="rows at a time"):
        client.infer(model, [tensor("X", np.zeros(300_000, np.int8))])


def test_keys_limits_and_an_outage(launch):
    server = launch(api_keys="k" * 20, predict_keys="p" * 20, max_json_bytes=10_000).ready()
    server.http.headers["Authorization"] = f"Bearer {'k' * 20}"
    server.train(name="kept")
    key, point = {"headers": {"Authorization": f"Bearer {'p' * 20}"}}, [tensor("X", [[3, 3]])]
    with connect(server) as client:
        assert client.is_server_ready()
        with pytest.raises(InferenceServerException, match=r"\[401\] This service needs a key"):
            client.infer("kept", point)
        assert values(client.infer("kept", point, **key)) == [1]
        with pytest.raises(InferenceServerException, match=r"\[413\] The body is over"):
            client.infer("kept", [tensor("X", np.zeros((1000, 2)))], **key)
        packed = {"content": gzip.compress(bytes(5_000_000)), "headers": {"Content-Encoding": "gzip"}}
        assert "expands" in refusal(
            server.http.post("/v2/models/kept/infer", **packed), 413, "body_too_large"
        )

        for table in ("catalogue", "models"):
            server.sql(f"ALTER TABLE {table} RENAME TO away_{table}")
        eventually(lambda: server.get("/health/ready") == {"status": "degraded"})
        assert client.get_model_metadata("kept", **key)["versions"] == ["1"]
        assert values(client.infer("kept", point, **key)) == [1]
        away = server.http.get("/v2/models/unloaded/ready")
        refusal(away, 503, "database_unavailable")
        assert away.headers["retry-after"]
