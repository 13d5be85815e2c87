"""Renders the report. Each section is a template, which renders nothing if the model lacks its figures."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined

from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.report import options, wording
from svmd.app.diagnostics.report.charts.margins import margin_histogram, margin_loss_curve, score_histogram
from svmd.app.diagnostics.report.charts.picture import curve_picture, picture, region_picture
from svmd.app.diagnostics.report.charts.residuals import predicted_against_true, residuals_with_tube
from svmd.app.diagnostics.report.charts.rounds import error_by_round, margins_by_round
from svmd.app.diagnostics.report.charts.thresholds import precision_recall_chart, reliability_chart, roc_chart
from svmd.app.diagnostics.report.contents import contents_without_rows, task_contents
from svmd.app.diagnostics.verdict.evidence import name_folds
from svmd.app.learning.metrics.registry import METRICS

CHARTS = (
    *(margin_histogram, margin_loss_curve, picture, error_by_round, margins_by_round),
    *(predicted_against_true, residuals_with_tube, curve_picture, score_histogram, region_picture),
    *(precision_recall_chart, roc_chart, reliability_chart),
)

_templates = Environment(
    loader=PackageLoader("svmd.app.diagnostics.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= wording.FILTERS | {"with_titles": options.with_titles}
_templates.globals |= {chart.__name__: chart for chart in CHARTS} | {
    "metrics": METRICS,
    "name_folds": name_folds,
    "settings": options.settings,
}

_STYLE = _templates.get_template("report.css").render()
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
# The Content-Security-Policy. The page repeats it in a meta tag, so that it holds for a saved copy too.
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; form-action 'none'"


def render(inspected: InspectedModel) -> str:
    contents = task_contents(inspected) if inspected.has_rows else contents_without_rows(inspected)
    return _templates.get_template("report.html").render(
        contents, policy=POLICY, style=_STYLE, inspected=inspected, model=inspected.model
    )
