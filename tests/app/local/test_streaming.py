"""A file that is scored in batches gives what /predict/file gives, in memory that does not grow."""

import csv
import gzip
import io
import json
import os
import re
import subprocess
import sys
from random import Random

import polars as pl
import pytest
from pyarrow import parquet

from svmd.app.errors import ProblemError
from svmd.app.http.uploads import Upload
from svmd.app.local.model import LocalModel
from svmd.app.local.scoring import score_file
from svmd.app.prediction.schemas import PredictFileRequest
from svmd.app.settings import Settings
from tests.support import messy_files
from tests.support.exchanging import export

N_SEEDS = int(os.environ.get("FUZZ_EXAMPLES", "8"))
LONG_FLOAT = re.compile(r"-?\d+[.,]\d{8,}(?:e-?\d+)?")


def training_files():
    random = Random(0)
    table, texts = "size,city,day,note,y\n", "note,y\n"
    matrix, sparse, vectors = "a,b,c,y\n", "", "point,y\n"
    for row in range(40):
        size, y, note = random.randint(1, 9), row % 2, " ".join(random.sample(messy_files.WORDS, 3))
        table += f"{size},{random.choice(messy_files.CITIES)},2024-01-0{row % 4 + 1},{note},{row % 3}\n"
        texts += f"{note},{y}\n"
        matrix += f"{size + y},{random.random()},{random.random()},{y}\n"
        sparse += f"{y} 1:{random.random()} 2:{size} 3:{y}\n"
        vectors += f"[{random.random()} {y + size}],{y}\n"
    return {
        "table": (table, {"target": "y", "text": "note", "date_parts": True, "probability": True}),
        "texts": (texts, {"target": "y", "text": "note"}),
        "matrix": (matrix, {"target": "y"}),
        "sparse": (sparse, {}),
        "vectors": (vectors, {"target": "y"}),
    }


@pytest.fixture(scope="module")
def models(server, tmp_path_factory):
    """Each model's id on the server, and its local copy."""
    folder, found = tmp_path_factory.mktemp("models"), {}
    for name, (file, fields) in training_files().items():
        model = server.train_file(file, **fields)
        (folder / name).write_bytes(export(server, model))
        found[name] = model["id"], LocalModel.open(folder / name, Settings())
    return found


@pytest.fixture
def score(models, tmp_path):
    def score(name, content, batch_bytes, output="csv", limits=None, **fields):
        (path := tmp_path / "rows").write_bytes(content.encode() if isinstance(content, str) else content)
        form = PredictFileRequest(file=Upload(path, None), model_id=name, output=output, **fields)
        sink = io.BytesIO()
        scored = score_file(models[name][1].served, form, sink, Settings(**limits or {}), batch_bytes)
        return sink.getvalue(), [warning.model_dump() for warning in scored.warnings]

    return score


def comparable(content, output, encoding):
    """The text without its long floats, and those. Their last bits depend on how many rows BLAS is given."""
    if output == "parquet":
        table = parquet.read_table(io.BytesIO(content))
        text = table.schema.to_string() + repr(table.to_pylist())
    else:
        text = content.decode(encoding or "utf-8")
    return LONG_FLOAT.sub("#", text), [float(each.replace(",", ".")) for each in LONG_FLOAT.findall(text)]


def unordered(warnings):
    """Merged warnings, and the columns that one of them lists, come in the order that the rows show them."""
    return sorted((each["code"], sorted(re.split(r"[;:.](?: |$)", each["message"]))) for each in warnings)


@pytest.mark.parametrize(
    ("name", "make", "n_seeds"),
    [
        ("table", messy_files.delimited, 3 * N_SEEDS),
        ("table", messy_files.json_lines, 2 * N_SEEDS),
        ("table", messy_files.typed, N_SEEDS),
        ("texts", messy_files.messages, N_SEEDS),
        ("vectors", messy_files.vectors, N_SEEDS),
        ("matrix", messy_files.whitespace, N_SEEDS),
        ("matrix", messy_files.arff, N_SEEDS),
        ("matrix", messy_files.libsvm, N_SEEDS),
        ("sparse", messy_files.libsvm, N_SEEDS),
    ],
)
def test_batches_give_what_the_server_gives(server, models, score, name, make, n_seeds):
    n_scored = 0
    for seed in range(n_seeds):
        random = Random(seed)
        content, output = make(random), random.choice(["csv", "parquet", "jsonl"])
        fields = {"output": output} | ({"skip_rows": 5} if random.random() < 0.2 else {})
        fields |= {"same_dialect": True} if output == "csv" and random.random() < 0.5 else {}
        reply = server.upload("/predict/file", content, model_id=models[name][0], **fields)
        batch_bytes = random.choice([1, 40, 150]) if seed else 1
        if reply.status_code == 422:
            with pytest.raises(ProblemError) as raised:
                score(name, content, batch_bytes, **fields)
            found, expected = raised.value.problem, reply.json()
            assert (found.code, found.row) == (expected["code"], expected.get("row")), seed
            # The highest feature in that message is the highest of a batch.
            assert found.detail == expected["detail"] or found.code == "wrong_feature_count", seed
            continue
        assert reply.status_code == 200, (seed, reply.text)
        written, warnings = score(name, content, batch_bytes, **fields)
        (text, floats), (expected_text, expected_floats) = (
            comparable(each, output, reply.charset_encoding) for each in (written, reply.content)
        )
        assert text == expected_text, seed
        assert floats == pytest.approx(expected_floats, abs=1e-9), seed
        assert unordered(warnings) == unordered(json.loads(reply.headers["svmd-warnings"])), seed
        n_scored += 1
    assert n_scored >= n_seeds / 4


def first_column(written):
    return [row[0] for row in csv.reader(io.StringIO(written.decode(), newline=""))][1:]


def test_the_last_row_can_settle_the_decimal_mark_of_the_first(score):
    rows = "a;b;c\n" + "1.250;1;1\n" * 30
    written, warnings = score("matrix", rows + "2,5;1;1\n", 20, "jsonl")
    thousands = json.loads(written.splitlines()[0])["decision_value"]
    expected, _ = score("matrix", "a;b;c\n1250;1;1\n", 1000, "jsonl")
    assert thousands == pytest.approx(json.loads(expected)["decision_value"])
    assert any("'1.250' at row 0 was read as 1250" in warning["message"] for warning in warnings)


def test_warnings_are_added_up_and_count_rows_from_the_start(score):
    rows = "a,b,c\n" + "1,0.5,0.5\n" * 50 + "at row 3,0.5,0.5\n" * 20
    assert [warning["message"] for warning in score("matrix", rows, 30)[1]] == [
        "In column 'a', 'at row 3' at row 50 is not a number. Such cells (20 in all) were taken as missing.",
        score("matrix", rows, 1 << 20)[1][1]["message"],
    ]


def test_an_error_counts_rows_from_the_start(score):
    with pytest.raises(ProblemError, match="'b' at row 50 overflows") as raised:
        score("matrix", "a,b,c\n" + "1,0.5,0.5\n" * 50 + "1,1e308,1\n", 30)
    assert raised.value.problem.row == 50


@pytest.mark.parametrize(("encoding", "codes"), [("utf-8", []), ("cp1252", ["encoding_assumed"])])
def test_the_last_row_can_settle_the_encoding(score, monkeypatch, encoding, codes):
    monkeypatch.setattr("svmd.app.data.readers.charset.READ_BYTES", 64)
    rows = "who,a,b,c\n" + "Ann,1,0.5,0.5\n" * 30 + "René,1,0.5,0.5\n"
    written, warnings = score("matrix", rows.encode(encoding), 100)
    assert (first_column(written)[-1], [each["code"] for each in warnings]) == ("René", codes)
    with pytest.raises(ProblemError, match=f"Byte {rows.index('é')} of the file is not valid ascii"):
        score("matrix", rows.encode(encoding), 100, encoding="ascii")


def test_a_quote_that_stays_open_too_long_is_text_with_a_warning(score, monkeypatch):
    monkeypatch.setattr("svmd.app.data.readers.strict_csv.MAX_QUOTED_BYTES", 100)
    row = "Ann,1,0.5,0.5\n"
    written, warnings = score("matrix", "who,a,b,c\n" + row * 5 + '"' + row * 30, 40)
    assert first_column(written) == ["Ann"] * 5 + ['"Ann'] + ["Ann"] * 29
    assert [each["message"] for each in warnings] == [
        "A quote on line 7 is not closed on that line, and was read as text."
    ]


def test_a_merged_list_of_values_stops_growing(score, monkeypatch):
    monkeypatch.setattr("svmd.app.phrases.MAX_DISTINCT", 10)
    rows = "size,city,day,note\n" + "".join(f"1,town {row},2024-01-01,good\n" for row in range(30))
    messages = {each["code"]: each["message"] for each in score("table", rows, 200)[1]}
    assert "'town 2', and 7 more at least (30 of 30 rows, first row 0)" in messages["unseen_category"]


def test_the_limit_on_a_files_size_does_not_apply(score):
    rows = gzip.compress(b"a,b,c\n" + b"1,0.5,0.5\n" * 1000)
    assert len(first_column(score("matrix", rows, 2000, limits={"max_expanded_bytes": 100})[0])) == 1000


MEASURE = """
import gc, os, re, sys
from pathlib import Path
from svmd.app.http.uploads import Upload
from svmd.app.local.model import LocalModel
from svmd.app.local.scoring import score_file
from svmd.app.prediction.schemas import PredictFileRequest
from svmd.app.settings import Settings

model = LocalModel.open(Path(sys.argv[1]), Settings()).served
gc.disable()  # the command collects rarely, so no batch may be part of a cycle
for path in sys.argv[2:]:
    with open(os.devnull, "wb") as sink:
        form = PredictFileRequest(file=Upload(Path(path), path), model_id="m", output="parquet")
        score_file(model, form, sink, Settings(), batch_bytes=1 << 18)
    print(re.findall(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_a_file_ten_times_as_long_is_not_held_in_memory(models, tmp_path):
    """The long files add 72 MB of text, so holding even one copy of it fails."""
    (archive := tmp_path / "model.svmd").write_bytes(models["matrix"][1].archive())
    paths = []
    for n_rows in (4000, 40_000):
        texts = [Random(row).randbytes(1000).hex() for row in range(n_rows)]
        names = ("rows.csv", "rows.jsonl", "rows.parquet")
        paths += (new := [tmp_path / f"{n_rows}-{name}" for name in names])
        frame = pl.DataFrame({"id": texts}).with_columns(a=1, b=0.5, c=0.5)
        frame.write_csv(new[0])
        frame.write_ndjson(new[1])
        frame.write_parquet(new[2], compression="uncompressed", row_group_size=n_rows)
    command = [sys.executable, "-c", MEASURE, archive, *paths]
    peaks = list(map(int, subprocess.run(command, capture_output=True, check=True).stdout.split()))
    assert peaks[-1] - peaks[2] < 50_000, peaks
