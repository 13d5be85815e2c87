"""Trains a model without a server, as a job of /train/file does."""

from collections.abc import Callable

from svmd.app.jobs.schemas import Announce
from svmd.app.local.model import LocalModel
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.app.training.intake import accept
from svmd.app.training.job import train_model
from svmd.app.training.schemas import TrainFileRequest
from svmd.solver.control import Control
from svmd.solver.open_placement import open_placement


def train_file(
    form: TrainFileRequest,
    settings: Settings,
    on_progress: Callable[[float], None],
    announce: Announce,
    parent: Model | None = None,
) -> LocalModel:
    with open_placement(settings.device, settings.dask_scheduler) as placement:
        placement.check()
        control = Control(on_progress=on_progress, backend=placement)
        return LocalModel(train_model(accept(form, None, settings, parent), control, announce), settings)
