"""A model in memory, which answers by the same code as the routes."""

from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from svmd.app.http.uploads import Upload
from svmd.app.models.exchange.archive import write_archive
from svmd.app.models.format import NewModel
from svmd.app.models.parts import ModelParts
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

# Each is imported where it is used, since a command needs few of them and must start quickly.
if TYPE_CHECKING:
    from svmd.app.diagnostics.drift.detector import DriftDetector
    from svmd.app.diagnostics.drift.schemas import Drift, DriftFileRequest, DriftRequest
    from svmd.app.diagnostics.evaluation.evaluator import Evaluator, Request
    from svmd.app.diagnostics.evaluation.schemas import Evaluation
    from svmd.app.diagnostics.explanation.schemas import ExplainRequest, Explanations
    from svmd.app.diagnostics.inspection.model import InspectedModel
    from svmd.app.prediction.serving import ServedModel


class LocalModel:
    def __init__(self, new: NewModel, settings: Settings) -> None:
        self.settings = settings
        self.summary = Model(
            id=_content_id(new),
            name=new.name,
            version=None,
            aliases=[],
            created_at=datetime.now(UTC),
            **new.summary.model_dump(mode="json"),
        )
        self._parts = ModelParts(self.summary, new.parts.get)

    @classmethod
    def open(cls, path: Path, settings: Settings) -> Self:
        """Reads and checks whatever /models/import takes."""
        from svmd.app.models.exchange.importing import read_model
        from svmd.app.models.exchange.schemas import ImportModelRequest

        form = ImportModelRequest(file=Upload(path, path.name, temporary=False))
        return cls(read_model(form, settings), settings)

    @cached_property
    def served(self) -> "ServedModel":
        from svmd.app.prediction.serving import ServedModel

        return ServedModel(self._parts, self.settings)

    @cached_property
    def inspected(self) -> "InspectedModel":
        from svmd.app.diagnostics.inspection.loading import inspect_model

        return inspect_model(self._parts, self.settings)

    def evaluate(
        self, request: "Request", against: "LocalModel | None" = None, metric: str | None = None
    ) -> "Evaluation":
        other = against._evaluator if against else None
        return self._evaluator.evaluate(request, None, self.settings, other, metric)

    def drift(self, request: "DriftRequest | DriftFileRequest") -> "Drift":
        return self._detector.check(request, None, self.settings)

    def explain(self, request: "ExplainRequest") -> "Explanations":
        from svmd.app.diagnostics.explanation.explaining import explain_rows

        return explain_rows(self.inspected, request)

    def report(self) -> str:
        from svmd.app.diagnostics.report.page import render

        return render(self.inspected)

    def archive(self) -> bytes:
        return write_archive(self._parts, self.settings)

    @cached_property
    def _detector(self) -> "DriftDetector":
        from svmd.app.diagnostics.drift.detector import DriftDetector

        return DriftDetector(self._parts, self.settings)

    @cached_property
    def _evaluator(self) -> "Evaluator[Any]":
        from svmd.app.diagnostics.evaluation.loading import load_evaluator

        return load_evaluator(self._parts, self.settings)


def _content_id(new: NewModel) -> str:
    """The same each time that a file is opened. Like a server's ids, it begins with a digit."""
    digest = sha256(new.parts["preparation"])
    digest.update(new.parts["predictor"])
    return f"0{digest.hexdigest()[:31]}"
