"""How models, scores and reports look in a notebook and at a prompt. Every value is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from svmd.client.files import Destination, path_of, writing
from svmd.client.replies import Assessment, Comparison, Diagnostics, Evaluation, Explanations, Model, Notice
from svmd.client.reply import Reply

COLOURS = {"good": "#2e8b57", "caution": "#c98a00", "alarm": "#d1453b"}
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset what lies between two dollar signs
MAX_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Report:
    """A model's report: one self-contained page, which a notebook shows inline."""

    html: str

    def save(self, to: Destination) -> Path | None:
        with writing(to) as file:
            file.write(self.html.encode())
        return path_of(to)

    def __str__(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return f"<Report of {len(self.html):,} characters: save it, or show it in a notebook>"

    def _repr_html_(self) -> str:
        """In a sandboxed frame, so that neither its styles nor the notebook's affect the other."""
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def model_text(model: Model) -> str:
    facts = _facts(model)
    if model.scores:
        facts += [f"{name} {_cell(value)}" for name, value in list(model.scores.metrics.items())[:2]]
    return f"<Model {_title(model)}: {', '.join(facts)}>"


def model_html(model: Model, assessment: Assessment | None = None) -> str:
    parts = [_paragraph(", ".join(_facts(model))), _verdict(assessment) if assessment else ""]
    if scores := model.scores:
        folds = f"{scores.folds} {scores.scheme} folds" + (", nested" if scores.nested else "")
        parts.append(_scores(folds, scores.metrics, scores.baseline))
    return _card(_title(model), *parts, _warnings(model.warnings))


def reply_html(reply: Reply) -> str | None:
    """None for a reply whose repr says enough."""
    match reply:
        case Model():
            return model_html(reply)
        case Evaluation():
            scores = _scores("model", reply.metrics, reply.baseline)
            return _card(f"Scores on {reply.n_rows:,} rows", scores, _warnings(reply.warnings))
        case Comparison():
            return _card("Comparison", _paragraph(reply.verdict), _families(reply), _warnings(reply.warnings))
        case Diagnostics():
            findings = _list([f"{each.message} {each.advice}" for each in reply.findings])
            return _card("Diagnostics", _verdict(reply.assessment), findings)
        case Explanations():
            summaries = _list([each.summary for each in reply.explanations])
            return _card("Explanations", summaries, _warnings(reply.warnings))
    return None


def _title(model: Model) -> str:
    return f"{model.name}@{model.version}" if model.name and model.version else model.name or model.id


def _facts(model: Model) -> list[str]:
    facts = [model.task + (f" of {model.target!r}" if model.target else "")]
    facts.append(" ".join(filter(None, [model.parameters.kernel, model.algorithm])))
    counts = {"rows": model.n_rows, "features": len(model.features)}
    return facts + [
        f"{count:,} {noun[:-1] if count == 1 else noun}" for noun, count in counts.items() if count
    ]


def _verdict(assessment: Assessment) -> str:
    style = f"border-left:4px solid {COLOURS.get(assessment.level, 'gray')};padding-left:.8em"
    headline = f"<p><b>{escape(assessment.level.capitalize())}.</b> {escape(assessment.headline)}</p>"
    return f'<div style="{style}">{headline}{_paragraph(f"{assessment.evidence} {assessment.advice}")}</div>'


def _scores(heading: str, metrics: Mapping[str, float], baseline: Mapping[str, float]) -> str:
    return _table(
        ["", heading, "baseline"], [(name, value, baseline.get(name)) for name, value in metrics.items()]
    )


def _families(comparison: Comparison) -> str:
    scores = [dict(family.scores or {}) for family in comparison.families]
    metrics = list(dict.fromkeys(name for each in scores for name in each))
    rows = [
        (family.name, family.rank or family.status, *map(own.get, metrics))
        for family, own in zip(comparison.families, scores, strict=True)
    ]
    return _table(["", "rank", *metrics], rows)


def _warnings(notices: Sequence[Notice]) -> str:
    if not notices:
        return ""
    items = _list([f"{notice.code}: {notice.message}" for notice in notices])
    return f"<details><summary>Warnings ({len(notices)})</summary>{items}</details>"


def _card(title: str, *parts: str) -> str:
    return (
        f'<div class="{NO_MATHS}" style="max-width:48em"><p><b>{escape(title)}</b></p>{"".join(parts)}</div>'
    )


def _paragraph(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def _list(items: list[str]) -> str:
    rest = [f"and {len(items) - MAX_SHOWN:,} more"] if len(items) > MAX_SHOWN else []
    return "<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items[:MAX_SHOWN] + rest) + "</ul>"


def _table(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = ("".join(f"<td>{escape(_cell(value))}</td>" for value in row) for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody><tr>{'</tr><tr>'.join(body)}</tr></tbody></table>"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)
