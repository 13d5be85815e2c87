"""`svmd evaluate`."""

from functools import partial
from typing import Annotated, Any

import typer

from svmd.app.cli.files import Archive, Source
from svmd.app.cli.flags import AsJson, Flags, ModelArgument, Url
from svmd.app.cli.remote import connect
from svmd.app.cli.running import interruptibly, running
from svmd.app.cli.summaries import describe_evaluation
from svmd.app.diagnostics.evaluation.schemas import EvaluateFileRequest, Evaluation

FLAGS = Flags(EvaluateFileRequest)


@FLAGS.add_to
def evaluate(
    model: ModelArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help=FLAGS.file_help)],
    url: Url = None,
    as_json: AsJson = False,
    **fields: Any,
) -> None:
    with running(FLAGS, as_json) as console:
        source, given = Source(file), FLAGS.given(fields)
        FLAGS.form(source.upload, given)  # a wrong flag is reported before a pipe is read
        if url is None:
            local = interruptibly(Archive(model, source).load)
            form = FLAGS.form(source.saved(), given)
            reply = interruptibly(lambda: local.evaluate(form)).model_dump(mode="json")
        else:
            with connect(url, model) as (client, _):  # the reply lists its own warnings
                reply = client.evaluate(model, source.saved().path, **given).model_dump(mode="json")
        console.reply(reply, partial(describe_evaluation, Evaluation.model_validate(reply)))
