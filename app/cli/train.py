"""`svmd train`."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from svmd.app.cli.files import Archive, Destination, Source
from svmd.app.cli.flags import AsJson, Flags, Url
from svmd.app.cli.remote import connect
from svmd.app.cli.running import Console, interruptibly, running
from svmd.app.cli.summaries import describe_model
from svmd.app.diagnostics.schemas import Assessment
from svmd.app.errors import ProblemError
from svmd.app.jobs.schemas import Forecast
from svmd.app.local.training import train_file
from svmd.app.models.schemas import Model
from svmd.app.settings import read_settings
from svmd.app.training.schemas import TrainFileRequest
from svmd.client.progress import progress_bar

FLAGS = Flags(TrainFileRequest)
FLAGS.describe(
    "like", "A model's archive or, with --url, a model of that server. It supplies the options not given."
)


@FLAGS.add_to
def train(
    file: Annotated[str, typer.Argument(metavar="FILE", help=FLAGS.file_help)],
    archive_path: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="Write the model's archive here. Optional with --url."
        ),
    ] = None,
    report_path: Annotated[
        str | None, typer.Option("--report", metavar="PATH", help="Also write the report, an HTML page.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    **fields: Any,
) -> None:
    with running(FLAGS, as_json, [archive_path, report_path]) as console:
        source, given = Source(file), FLAGS.given(fields)
        FLAGS.form(source.upload, given)  # a wrong flag is reported before a pipe is read
        archive = None if archive_path is None else Destination(archive_path, "-o", [source], binary=True)
        report = None if report_path is None else Destination(report_path, "--report", [source])
        if archive and report and archive.path.resolve() == report.path.resolve():
            raise ProblemError("invalid_value", "-o and --report name the same file. Give each its own.")
        if url is not None:
            reply = _train_on_server(url, source, given, archive, report, console)
        elif archive:
            reply = _train_here(source, given, archive, report, console)
        else:
            detail = "The model would be lost. Give -o and a path, such as model.svmd, or give --url."
            raise ProblemError("missing_field", detail)

        def lines(reword: Callable[[str], str]) -> Iterator[str]:
            model = Model.model_validate(reply)
            yield from describe_model(model, Assessment.model_validate(reply["assessment"]), reword)
            yield ""
            if url is not None:
                yield f"The server has it as {f'{model.name}@{model.version}' if model.name else model.id}."
            written = (("model", archive), ("report", report))
            yield from (f"Wrote the {what} to {to.label}." for what, to in written if to)

        console.reply(reply, lines)


def _train_here(
    source: Source, given: dict[str, Any], archive: Destination, report: Destination | None, console: Console
) -> dict[str, Any]:
    def announce(forecast: Forecast) -> None:
        for warning in forecast.warnings:
            console.warn(warning.message)

    parent = interruptibly(Archive(given["like"], source).load).summary if "like" in given else None
    settings, form = read_settings(), FLAGS.form(source.saved(), given)
    with progress_bar("Training") as update:
        model = interruptibly(lambda: train_file(form, settings, update, announce, parent))
    archive.write(interruptibly(model.archive))  # first, so that nothing else can lose the model
    if report:
        report.write(interruptibly(model.report).encode())
    assessment = interruptibly(lambda: model.inspected.assessment)
    return model.summary.model_dump(mode="json") | {"assessment": assessment.model_dump()}


def _train_on_server(
    url: str,
    source: Source,
    given: dict[str, Any],
    archive: Destination | None,
    report: Destination | None,
    console: Console,
) -> dict[str, Any]:
    announced: set[str] = set()

    def watch(job: Any) -> None:
        update(job.progress, job.status)
        for warning in job.warnings:
            if warning.code not in announced:
                announced.add(warning.code)
                console.warn(warning.message)

    with connect(url, given.get("like", "")) as (client, _):  # the model lists its own warnings
        path = source.saved().path
        with progress_bar("Training") as update:
            model = client.train(path, progress=watch, **given)
        try:
            if archive:
                with archive.open() as file:
                    client.export_model(model.id, file)
            if report:
                report.write(client.report(model.id).html.encode())
            assessment = client.diagnostics(model.id, limit=0).assessment
        except Exception:
            console.warn(f"The model was trained, and the server has it as {model.id}.")
            raise
    return {**model.model_dump(mode="json"), "assessment": assessment.model_dump()}
