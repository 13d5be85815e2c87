"""`svmd evaluate`."""

from functools import partial
from typing import Annotated, Any

import typer

from svmd.app.cli.files import Archive, Source
from svmd.app.cli.flags import AsJson, Flags, ModelArgument, Url
from svmd.app.cli.remote import connect
from svmd.app.cli.running import interruptibly, running
from svmd.app.cli.summaries import describe_evaluation
from svmd.app.diagnostics.evaluation.schemas import METRIC_HELP, EvaluateFileRequest, Evaluation

FLAGS = Flags(EvaluateFileRequest)
AGAINST_HELP = "Another model, given as MODEL is. Says whether MODEL is better than it on these rows."


@FLAGS.add_to
def evaluate(
    model: ModelArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help=FLAGS.file_help)],
    against: Annotated[str | None, typer.Option(metavar="OTHER", help=AGAINST_HELP)] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help=METRIC_HELP)] = None,
    url: Url = None,
    as_json: AsJson = False,
    **fields: Any,
) -> None:
    with running(FLAGS, as_json) as console:
        source, given = Source(file), FLAGS.given(fields)
        FLAGS.form(source.upload, given)  # a wrong flag is reported before a pipe is read
        if url is None:
            local = interruptibly(Archive(model, source).load)
            other = None if against is None else interruptibly(Archive(against, source).load)
            form = FLAGS.form(source.saved(), given)
            reply = interruptibly(lambda: local.evaluate(form, other, metric)).model_dump(mode="json")
        else:
            with connect(url, model) as (client, _):  # the reply lists its own warnings
                found = client.evaluate(model, source.saved().path, against=against, metric=metric, **given)
                reply = found.model_dump(mode="json")
        console.reply(reply, partial(describe_evaluation, Evaluation.model_validate(reply)))
