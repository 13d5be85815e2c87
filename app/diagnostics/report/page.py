"""Renders the report. Each section is a template, which renders nothing if the model lacks its figures."""

from base64 import b64encode
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from svmd.app.diagnostics.inspection import InspectedModel
from svmd.app.diagnostics.report import wording
from svmd.app.diagnostics.report.charts.margins import margin_histogram, margin_loss_curve
from svmd.app.diagnostics.report.charts.picture import picture
from svmd.app.diagnostics.report.charts.rounds import error_by_round, margins_by_round
from svmd.app.diagnostics.report.pairs import hardest_pairs, pair_details
from svmd.app.diagnostics.report.tables import confusion, heat_map

PAIRS_IN_FULL = 3  # the hardest pairs of classes get charts
LISTED_MACHINES = 45  # for a model without training rows
SECTIONS = (
    *("verdict", "findings", "hardest_pairs", "rounds", "margins", "margin_loss", "confusion", "tuning"),
    *("weights", "worst_rows", "bounds", "picture", "certificate", "training"),
)
SECTIONS_WITHOUT_ROWS = ("verdict", "machines", "weights", "training")
CHARTS = (margin_histogram, margin_loss_curve, picture, error_by_round, margins_by_round)

_templates = Environment(
    loader=PackageLoader("svmd.app.diagnostics.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= wording.FILTERS
_templates.globals |= {chart.__name__: chart for chart in CHARTS}

_STYLE = _templates.get_template("report.css").render()
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
# The Content-Security-Policy. The page repeats it in a meta tag, so that it holds for a saved copy too.
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"


def render(inspected: InspectedModel) -> str:
    contents = _contents(inspected) if inspected.has_rows else _contents_without_rows(inspected)
    return _templates.get_template("report.html").render(
        contents, policy=POLICY, style=_STYLE, inspected=inspected, model=inspected.model
    )


def _contents(inspected: InspectedModel) -> dict[str, Any]:
    hardest = hardest_pairs(inspected)
    return {
        "sections": SECTIONS,
        "hardest": hardest,
        "pairs": [pair_details(inspected, pair.machine) for pair in hardest[:PAIRS_IN_FULL]],
        "confusion": confusion(inspected.model),
        "heat_map": heat_map(inspected.model),
    }


def _contents_without_rows(inspected: InspectedModel) -> dict[str, Any]:
    machines = inspected.diagnostics(slice(LISTED_MACHINES)).machines
    pairs = [{"machine": machine} for machine in machines[:PAIRS_IN_FULL]]
    return {"sections": SECTIONS_WITHOUT_ROWS, "machines": machines, "pairs": pairs}
