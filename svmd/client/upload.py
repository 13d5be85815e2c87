"""A fitted estimator as an archive of plain arrays, which a server imports like any other."""

from collections.abc import Sequence

from svmd.app.local.model import LocalModel
from svmd.app.models.exchange.estimators.converting import convert_estimator
from svmd.app.settings import Settings


def to_archive(estimator: object, feature_names: Sequence[str] | None = None) -> bytes:
    # Only the server's limits matter, so this machine's settings are not read.
    return LocalModel(convert_estimator(estimator, feature_names), Settings.model_construct()).archive()
