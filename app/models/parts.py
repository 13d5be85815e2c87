"""A model with its bundles, whether they are in the database or in memory."""

from collections.abc import Callable
from dataclasses import dataclass

from svmd.app.data.features.profile import Profile
from svmd.app.db.bundles import Bundle
from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.interface import BOUNDARY
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.tasks.answers import Answerer
from svmd.app.learning.tasks.class_answers import HAS_RULE
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.validation.held_out import HeldOutRows
from svmd.app.models.format import Part
from svmd.app.models.schemas import Model
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend


@dataclass(frozen=True)
class ModelParts:
    model: Model
    read: Callable[[Part], bytes | None]  # None for a part that the model does not have

    def bundle(self, part: Part) -> Bundle:
        if not (data := self.read(part)):
            detail = f"The part {part} of the model {self.model.id} is gone. Import or train the model again."
            raise ProblemError("model_not_found", detail, field="model_id")
        return Bundle.from_bytes(data)

    def calibration(self) -> Calibration | None:
        if not self.model.parameters.probability:
            return None
        return Calibration.from_bundle(self.bundle("calibration"))

    def held_out(self) -> HeldOutRows | None:
        data = self.read("held_out")
        return HeldOutRows.from_bundle(Bundle.from_bytes(data)) if data else None

    def profile(self) -> Profile | None:
        data = self.read("profile")
        return Profile.from_bundle(Bundle.from_bytes(data)) if data else None

    def predictor(self) -> Bundle:
        """With the model's boundary, so that whatever predicts from it obeys the model's decision.

        The support vectors are read on first use, which must not be on the event loop.
        """
        stored = self.bundle("predictor")
        facts = stored.facts | {BOUNDARY: self.model.boundary, HAS_RULE: self.model.has_rule}
        return Bundle(facts, stored.arrays).with_lazy_array(lambda: self.bundle("vectors"))

    def answerer(self, backend: BackendFactory = TiledBackend) -> Answerer:
        model, task, predictor = self.model, TASKS[self.model.task], self.predictor()
        return task.load_answerer(model.algorithm, model.classes, predictor, self.calibration(), backend)
