"""A trained model or an evaluation, as lines to read."""

from collections.abc import Callable, Iterable, Iterator

from svmd.app.cli.terminal import printable
from svmd.app.data.tables.labels import label_text
from svmd.app.diagnostics.evaluation.schemas import Against, Evaluation
from svmd.app.diagnostics.schemas import Assessment
from svmd.app.diagnostics.verdict.evidence import name_folds
from svmd.app.errors import Notice, counted
from svmd.app.figures import UNDEFINED, number, percent, score_text
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.models.schemas import Model

Reword = Callable[[str], str]

MAX_CLASSES = MAX_WARNINGS = 20
MAX_LABEL_LENGTH = 40
SHARES = ("accuracy", "balanced_accuracy", "precision", "recall", "coverage", "flagged")
MAIN_PARAMETERS = {"kernel", "C", "gamma", "nu", "epsilon", "landmarks", "rounds", "depth"}


def describe_model(model: Model, assessment: Assessment, reword: Reword) -> Iterator[str]:
    subject = f"{model.task} of {model.target!r}" if model.target else model.task
    size = f"{counted(model.n_rows or 0, 'row')} and {counted(len(model.features), 'column')}"
    used = model.parameters.model_dump(include=MAIN_PARAMETERS, exclude_none=True)
    settings = (
        f"{name} {value if isinstance(value, str) else number(value)}" for name, value in used.items()
    )
    yield f"Trained {model.algorithm} for {subject} on {size}: {', '.join(settings)}."
    yield ""
    yield f"Verdict ({assessment.level}): {reword(assessment.headline)}"
    yield reword(assessment.evidence)
    yield f"Next: {reword(assessment.advice)}"
    if scores := model.scores:
        yield ""
        yield from _metrics(name_folds(model), scores.metrics, {"baseline": scores.baseline})
    yield from _warnings(model.warnings, reword)


def describe_evaluation(evaluation: Evaluation, reword: Reword) -> Iterator[str]:
    against = evaluation.against
    others = ({"other": against.metrics} if against else {}) | {"baseline": evaluation.baseline}
    yield from _metrics(counted(evaluation.n_rows, "row"), evaluation.metrics, others)
    if against:
        yield ""
        yield _describe_against(against)
    if classes := evaluation.per_class:
        heading = "class"
        if len(classes) > MAX_CLASSES:
            classes = sorted(classes, key=lambda each: (each.recall is None, each.recall))[:MAX_CLASSES]
            heading = f"the {MAX_CLASSES} weakest classes"
        rows = (
            [
                _shortened(label_text(each.label)),
                f"{each.n_rows:,}",
                *map(_share, [each.recall, each.precision]),
            ]
            for each in classes
        )
        yield ""
        yield from _table([[heading, "rows", "recall", "precision"], *rows])
    yield from _warnings(evaluation.warnings, reword)


def _describe_against(against: Against) -> str:
    verdict = f"Verdict against the other model: {against.verdict}."
    if against.difference is None:
        return verdict
    return (
        f"{verdict} On {counted(against.n_rows, 'row')} the gain in {METRICS[against.metric].title} is "
        f"{number(against.difference)} (95% interval {number(against.low)} to {number(against.high)})."
    )


def _metrics(heading: str, metrics: dict[str, float], others: dict[str, dict[str, float]]) -> Iterator[str]:
    rows = (
        [
            METRICS[name].title if name in METRICS else name,
            _score(name, value),
            *(_score(name, column.get(name)) for column in others.values()),
        ]
        for name, value in metrics.items()
    )
    return _table([[f"On {heading}", "model", *others], *rows])


def _score(name: str, value: float | None) -> str:
    if name in SHARES:
        return _share(value)
    return score_text(value) if name in METRICS and METRICS[name].sign > 0 else number(value)


def _share(share: float | None) -> str:
    return UNDEFINED if share is None else percent(share)


def _shortened(label: str) -> str:
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"


def _warnings(warnings: list[Notice], reword: Reword) -> Iterator[str]:
    if warnings:
        yield ""
    yield from (f"Warning: {reword(each.message)}" for each in warnings[:MAX_WARNINGS])
    if len(warnings) > MAX_WARNINGS:
        yield f"--json lists all {len(warnings):,} warnings."


def _table(rows: Iterable[list[str]]) -> Iterator[str]:
    cells = [list(map(printable, row)) for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *figures in cells:
        yield "  ".join([name.ljust(first), *map(str.rjust, figures, others)])
