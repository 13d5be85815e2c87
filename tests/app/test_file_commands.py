"""`svmd train`, `predict` and `evaluate`, as real processes."""

import csv
import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import threading
from contextlib import contextmanager, suppress

import numpy as np
import polars as pl
import pytest

from svmd.app.cli import file_command
from svmd.app.cli.flags import Flags
from svmd.app.training.schemas import TrainFileRequest
from tests.support.live import SVMD, endless, environment, eventually

HOSTILE = "\x1b]0;owned\x07[red]\u202elate"
OPTIONS = {"target": "paid", "folds": "3", "C": "2", "class_weight": '{"yes": 2}', "ignore": "note,age"}
FLAGS = [part for name, value in OPTIONS.items() for part in (f"--{name.replace('_', '-')}", value)]


def start(folder, *arguments, **options):
    """Its home and its temporary folder are `folder` too, so that a test sees whatever it leaves."""
    env = environment(folder) | {"HOME": str(folder), "TMPDIR": str(folder), "no_proxy": "*"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env |= options.pop("env", {})
    return subprocess.Popen([SVMD, *map(str, arguments)], cwd=folder, env=env, **streams | options)


def run(folder, *arguments, stdin=b"", status=0, **options):
    with start(folder, *arguments, **options) as process:
        out, err = process.communicate(stdin, timeout=120)
    assert process.returncode == status, err.decode()
    return out, err.decode()


@contextmanager
def at_terminal(folder, *arguments):
    """Yields the process, and a function that reads its screen up to a text, or else to the end."""
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))

    def read(until=None):
        screen = b""
        with suppress(OSError):  # how Linux reports the end of a terminal's output
            while not (until and until in screen) and select.select([reader], [], [], 120)[0]:
                screen += os.read(reader, 4096)
        return screen.decode(errors="replace")

    with start(folder, *arguments, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        try:
            yield process, read
        finally:
            process.kill()
            os.close(reader)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("rows") / "rows [1].csv"
    amount = random.normal(size=90).round(2)
    paid = np.where(amount + random.normal(size=90) / 2 > 0, "yes", HOSTILE)
    columns = {"amount": amount, "age": random.integers(20, 60, 90), "note": ["a", "b", "c"] * 30}
    pl.DataFrame(columns | {"paid": paid}).write_csv(path)
    return path


@pytest.fixture(scope="module")
def trained(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    out, err = run(folder, "train", rows, *FLAGS, "-o", "m.svmd", "--json")
    assert (err, list(contents(folder))) == ("", ["m.svmd"])
    return folder / "m.svmd", json.loads(out)


@pytest.fixture
def noise(tmp_path):
    request = endless()
    pl.DataFrame(request["X"], orient="row").with_columns(y=np.array(request["y"])).write_csv(
        tmp_path / "x.csv"
    )
    return ["train", "x.csv", "--target", "y", "--C", "1e6", "--tol", "1e-9", "--time_limit", "120"]


def test_the_commands_give_a_servers_answers(server, rows, trained, tmp_path):
    archive, model = trained
    served = server.train_file(rows, **OPTIONS)
    for field in ("parameters", "features", "scores", "data_hash", "warnings"):
        assert model[field] == served[field]
    assert model["assessment"] == server.get(f"/models/{served['id']}/diagnostics")["assessment"]
    imported = server.upload("/models/import", archive).json()["id"]

    scored, _ = run(tmp_path, "predict", archive, "-", stdin=rows.read_bytes())
    assert scored == server.upload("/predict/file", rows, model_id=imported).content
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[rows.read_bytes()], daemon=True).start()
    run(tmp_path, "predict", archive, pipe, "--keep", "age", "-o", "scored.parquet")
    pipe.unlink()
    predictions = [row["prediction"] for row in csv.DictReader(scored.decode().splitlines())]
    table = pl.read_parquet(tmp_path / "scored.parquet")
    assert (table.columns[:2], table["prediction"].to_list()) == (["age", "prediction"], predictions)

    evaluation = json.loads(run(tmp_path, "evaluate", archive, rows, "--json")[0])
    expected = server.upload(f"/models/{imported}/evaluate/file", rows).json()
    assert evaluation | {"model_id": imported} == expected
    assert list(contents(tmp_path)) == ["scored.parquet"]


def test_evaluate_compares_two_models_here_or_on_a_server(server, rows, tmp_path):
    older, newer = (tmp_path / f"{name}.csv" for name in ("older", "newer"))
    pl.read_csv(rows.read_bytes())[:30].write_csv(older)
    pl.read_csv(rows.read_bytes())[30:].write_csv(newer)
    ids = [server.train_file(older, target="paid", features=name)["id"] for name in ("amount", "age")]
    for model_id in ids:
        (tmp_path / model_id).write_bytes(server.http.get(f"/models/{model_id}/export").content)
    command = ["evaluate", ids[0], newer, "--against", ids[1], "--metric", "auc"]
    out, _ = run(tmp_path, *command)
    assert b"Verdict against the other model: better. On 60 rows the gain in AUC is 0." in out
    assert run(tmp_path, *command, "--url", server.url)[0] == out


def test_with_a_url_they_use_the_server(launch, rows, trained, tmp_path):
    key = "a-key-of-sixteen-characters"
    url, keyed = ["--url", launch(api_keys=key).ready().url], {"env": {"SVMD_API_KEY": key}}
    files = ["-o", "m.svmd", "--report", "r.html"]
    out, _ = run(
        tmp_path, "train", "-", *FLAGS, "--name", "paid", *files, *url, stdin=rows.read_bytes(), **keyed
    )
    assert b"has it as paid@1" in out
    assert f"{trained[1]['scores']['metrics']['accuracy']:.1%}".encode() in out
    assert "<html" in (tmp_path / "r.html").read_text()
    assert run(tmp_path, "predict", "paid", rows, *url, **keyed) == run(tmp_path, "predict", "m.svmd", rows)
    assert json.loads(run(tmp_path, "evaluate", "paid@1", rows, "--json", *url, **keyed)[0])["n_rows"] == 90
    out, err = run(tmp_path, "evaluate", "paid", rows, "--json", *url, status=1)
    assert (json.loads(out)["code"], "SVMD_API_KEY" in err) == ("missing_key", True)
    assert None not in json.loads(out).values()


def test_like_takes_an_archive_or_a_servers_model(server, rows, tmp_path):
    first = server.train_file(rows, **OPTIONS)
    (tmp_path / "old.svmd").write_bytes(server.http.get(f"/models/{first['id']}/export").content)
    for flags in (["--like", "old.svmd", "-o", "new.svmd"], ["--like", first["id"], "--url", server.url]):
        out, _ = run(tmp_path, "train", rows, *flags, "--C", "1", "--json")
        assert json.loads(out)["request"] == first["request"] | {"C": 1}


def test_a_terminal_gets_a_bar_and_a_summary_and_no_control_codes(rows, tmp_path):
    commands = {
        "Verdict": ["train", rows, *FLAGS, "-o", "m.svmd", "--report", "r.html"],
        "precision": ["evaluate", "m.svmd", rows],
        "prediction": ["predict", "m.svmd", rows],
    }
    for word, command in commands.items():
        with at_terminal(tmp_path, *command) as (process, read):
            screen = read()
            assert process.wait() == 0, screen
        assert word in screen
        assert ("Training" in screen and "%|" in screen) if command[0] == "train" else "[red]" in screen
        assert not any(code in screen for code in ("\x1b]", "\x07", "\u202e"))
    assert "<html" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("train in.csv --target amount -o m.svmd", "--task regression"),
        ("train in.csv --target paid -o link", "the command reads that file"),
        ("train in.csv --target paid -o m.svmd --report none/r.html", "Give --report another path"),
        ("predict m.svmd other.csv -o in.csv", "'amount'"),
        pytest.param(
            "predict m.svmd in.csv -o /dev/full",
            "No space is left for '/dev/full', or else in TMPDIR",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
        ),
    ],
)
def test_a_failure_gives_the_remedy_and_changes_no_file(rows, trained, tmp_path, arguments, remedy):
    (tmp_path / "in.csv").write_bytes(rows.read_bytes())
    (tmp_path / "m.svmd").write_bytes(trained[0].read_bytes())
    (tmp_path / "other.csv").write_text("colour,size\nred,1\nblue,2\n")
    (tmp_path / "link").symlink_to("in.csv")
    before = contents(tmp_path)
    out, err = run(tmp_path, *arguments.split(), status=1)
    assert (out, len(err.splitlines()), contents(tmp_path)) == (b"", 1, before)
    assert remedy in err


def test_a_closed_pipe_is_quiet(rows, trained, tmp_path):
    with start(tmp_path, "predict", trained[0], rows) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal.SIGPIPE)
    assert not contents(tmp_path)


def test_ctrl_c_stops_a_fit_and_keeps_the_old_model(noise, tmp_path):
    (tmp_path / "m.svmd").write_text("old")
    before = contents(tmp_path)
    with at_terminal(tmp_path, *noise, "-o", "m.svmd") as (process, read):
        read(b" 1%")
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
        assert "Traceback" not in read()
    assert contents(tmp_path) == before


def test_ctrl_c_cancels_a_servers_job(server, noise, tmp_path):
    with start(tmp_path, *noise, "--name", "interrupted", "--url", server.url) as process:
        (job,) = eventually(lambda: [j for j in server.get("/jobs")["items"] if j["name"] == "interrupted"])
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert server.get(f"/jobs/{job['id']}")["status"] == "cancelled"


def test_every_field_is_a_flag():
    flags = {flag for parameter in file_command("train").params for flag in parameter.opts}
    assert {f"--{name.replace('_', '-')}" for name in TrainFileRequest.model_fields} - flags == {"--file"}


@pytest.mark.parametrize(
    ("message", "field", "reworded"),
    [
        ("Raise time_limit, or lower C.", None, "Raise --time-limit, or lower --C."),
        ("Send header=false or tune=true.", None, "Send --no-header or --tune."),
        ("With folds=5. The folds agree.", None, "With --folds 5. The folds agree."),
        (
            "target names 'time_gap', a file's column.",
            "target",
            "--target names 'time_gap', a file's column.",
        ),
        ("The target has gaps.", "target", "--target: The target has gaps."),
    ],
)
def test_messages_name_flags_and_leave_the_users_text(message, field, reworded):
    assert Flags(TrainFileRequest).reword(message, field) == reworded


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [("--help", "numpy pydantic"), ("train --help", "fastapi sklearn httpx matplotlib pyarrow")],
)
def test_a_command_imports_only_what_it_needs(arguments, spared):
    command = [sys.executable, "-X", "importtime", "-m", "svmd", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert loaded & {"typer", *spared.split()} == {"typer"}
