"""`svmd predict`."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from svmd.app.cli.files import STANDARD, Archive, Destination, Source
from svmd.app.cli.flags import AsJson, Flags, ModelArgument, Url
from svmd.app.cli.remote import connect
from svmd.app.cli.running import interruptibly, running
from svmd.app.errors import ProblemError, counted
from svmd.app.local.scoring import WHOLE_FORMATS_HELP, score_file
from svmd.app.prediction.output.formats import Output
from svmd.app.prediction.schemas import PredictFileRequest
from svmd.client.predicting import OUTPUT_OF_SUFFIX, UNWRITTEN_SUFFIXES

FLAGS = Flags(PredictFileRequest, renamed={"output": "output_format"})


@FLAGS.add_to
def predict(
    model: ModelArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help=f"{FLAGS.file_help} {WHOLE_FORMATS_HELP}")],
    path: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Write the rows here, in the format that its suffix names. On standard output they are CSV, "
            "or with --json, JSON Lines.",
        ),
    ] = STANDARD,
    url: Url = None,
    as_json: AsJson = False,
    **fields: Any,
) -> None:
    with running(FLAGS, as_json, [path]) as console:
        source, given = Source(file), FLAGS.given(fields)
        given["output"] = given.get("output") or _output_of(path, as_json)
        form = FLAGS.form(source.upload, given | {"model_id": model})
        n_rows = None  # a server does not say
        archive = Archive(model, source) if url is None else None
        sources = [source, archive] if archive else [source]
        destination = Destination(path, "-o", sources, binary=form.output == "parquet")
        if archive:
            local = interruptibly(archive.load)
            form = form.model_copy(update={"file": source.saved()})
            with destination.open() as sink:
                n_rows, warnings = interruptibly(lambda: score_file(local.served, form, sink, local.settings))
        else:
            with connect(url or "", model) as (client, warnings), destination.open() as sink:
                client.predict(model, source.saved().path, to=sink, **given)
        if not as_json:
            for warning in warnings:
                console.warn(warning.message)
        what = "the rows" if n_rows is None else counted(n_rows, "row")
        lines = [] if destination.is_standard else [f"Wrote {what} with predictions to {destination.label}."]
        console.reply(
            {"n_rows": n_rows, "warnings": [each.model_dump() for each in warnings]}, lambda _: lines
        )


def _output_of(path: str, as_json: bool) -> str:
    suffix = Path(path).suffix.lower()
    if path in get_args(Output):
        raise ProblemError("invalid_value", f"-o takes a path. For that format, give --output-format {path}.")
    if suffix in UNWRITTEN_SUFFIXES:
        detail = (
            f"Rows are not written as {suffix}. End -o in .csv, .parquet or .jsonl, or give --output-format."
        )
        raise ProblemError("invalid_value", detail)
    return OUTPUT_OF_SUFFIX.get(suffix, "jsonl" if as_json and path == STANDARD else "csv")
