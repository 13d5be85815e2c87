import socket
from contextlib import closing

import pytest

from tests.support.live import Server, eventually, problem

CSV = "size,label\n" + "".join(f"{size + 0.5},{'big' if size > 9 else 'small'}\n" for size in range(20))
FORM = {"content-type": "multipart/form-data; boundary=b"}
FILE_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
LIMIT = 3 << 20


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limited")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(folder))
        server = Server(folder, workers=0, max_upload_bytes=LIMIT)
    with closing(server):
        yield server.ready()
        assert "Traceback" not in server.log()


def spooled(server):
    return list(server.folder.glob("svmd-upload-*"))


def start_upload(server, length):
    address = server.http.base_url
    connection = socket.create_connection((address.host, address.port), timeout=60)
    head = f"POST /train/file HTTP/1.1\r\nHost: localhost\r\nContent-Type: {FORM['content-type']}\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode() + FILE_START)
    return connection


@pytest.mark.parametrize(
    ("fields", "code", "text"),
    [
        ({"taget": "label"}, "unknown_field", "Did you mean 'target'?"),
        ({"ignore[]": "size"}, "unknown_field", "Did you mean 'ignore'?"),
        ({"C": ["1", "2"]}, "invalid_value", "'C' is repeated"),
        ({"file": "other.csv"}, "invalid_value", "'file' is repeated"),
        ({"C": "much"}, "invalid_value", "C is 'much'"),
        ({"C": "nan"}, "invalid_value", "finite"),
        ({"gamma": "inf"}, "invalid_value", "'scale', 'auto' or a number"),
        ({"folds": "1"}, "invalid_value", "folds is '1'"),
        ({"header": "perhaps"}, "invalid_value", "header is 'perhaps'"),
        ({"format": "xml"}, "invalid_value", "'csv', 'xlsx'"),
        ({"class_weight": "{big: 2}"}, "invalid_value", "a JSON object"),
        ({"class_weight": '{"big": NaN}'}, "invalid_value", "a JSON object"),
        ({"class_weight": "[" * 5000}, "invalid_value", "a JSON object"),
        ({"sheet": b"\xff"}, "invalid_value", "UTF-8"),
        ({"kernel": "linear", "gamma": "2"}, "option_does_not_apply", "gamma does not apply"),
    ],
)
def test_a_bad_field_is_explained(limited, fields, code, text):
    response = limited.upload("/train/file?wait=0", CSV, **({"target": "label"} | fields))
    assert text in problem(response, 422, code)["detail"]
    assert spooled(limited) == []


def test_a_file_that_is_missing_or_only_named(limited):
    post = limited.http.post
    assert (
        problem(post("/train/file", files={"target": (None, "a")}), 422, "missing_field")["field"] == "file"
    )
    named = post("/train/file", files={"file": (None, "churn.csv")})
    assert "with the @" in problem(named, 422, "invalid_value")["detail"]
    unnamed = post("/train/file?wait=0", files={"file": (None, CSV), "target": (None, "label")})
    assert unnamed.status_code == 202


def test_a_body_of_the_wrong_kind_is_pointed_to_the_right_one(limited):
    as_json = limited.http.post("/train/file", json={})
    assert "-F file=@" in problem(as_json, 415, "unsupported_media_type")["detail"]
    assert "/train/file" in problem(limited.upload("/train", CSV), 415, "unsupported_media_type")["detail"]
    in_query = limited.upload("/train/file?target=label", CSV)
    assert "a field of the body" in problem(in_query, 422, "unknown_field")["detail"]


@pytest.mark.parametrize(
    ("headers", "body", "text"),
    [
        ({"content-type": "multipart/form-data"}, FILE_START, "no boundary"),
        (FORM, FILE_START + CSV.encode(), "closing boundary"),
        (FORM, b"", "closing boundary"),
        (FORM, b"--b\r\nno header\r\n\r\n--b--\r\n", "not valid multipart"),
    ],
    ids=range(4),
)
def test_a_malformed_form(limited, headers, body, text):
    response = limited.http.post("/train/file", content=body, headers=headers)
    assert text in problem(response, 400, "bad_request")["detail"]
    assert spooled(limited) == []


def test_the_limit_is_on_the_file_to_the_byte(limited):
    padded = CSV.encode().ljust(LIMIT, b"\n")
    assert limited.upload("/train/file?wait=0", padded, target="label").status_code == 202
    refusal = problem(limited.upload("/train/file", padded + b"\n", target="label"), 413, "body_too_large")
    assert "SVMD_MAX_UPLOAD_BYTES" in refusal["detail"]
    assert spooled(limited) == []


def test_the_limits_hold_without_a_length(limited):
    field_start = b'--b\r\nContent-Disposition: form-data; name="target"\r\n\r\n'
    for start, text in ((FILE_START, "The file is over"), (field_start, "other than the file")):
        response = limited.http.post("/train/file", content=iter([start, *[b"1" * LIMIT] * 2]), headers=FORM)
        assert text in problem(response, 413, "body_too_large")["detail"]
    assert spooled(limited) == []


def test_a_length_over_the_limit_is_refused_before_the_file_is_sent(limited):
    with start_upload(limited, 1 << 40) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_a_client_that_leaves_leaves_no_file_and_no_job(limited):
    jobs = limited.get("/jobs", limit=0)["total"]
    with start_upload(limited, LIMIT) as connection:
        connection.sendall(b"1,2\n" * 500_000)
        eventually(lambda: any(file.stat().st_size for file in limited.folder.glob("svmd-upload-*/*")))
    eventually(lambda: not spooled(limited))
    assert limited.get("/jobs", limit=0)["total"] == jobs
