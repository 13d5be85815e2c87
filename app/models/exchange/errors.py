"""The errors for a file that cannot be imported."""

from svmd.app.errors import ProblemError
from svmd.app.settings import Settings


def invalid_file(reason: str, field: str = "file") -> ProblemError:
    return ProblemError("invalid_model_file", f"The {field} cannot be imported: {reason}.", field=field)


def require(condition: object, reason: str, field: str = "file") -> None:
    if not condition:
        raise invalid_file(reason, field)


def check_class_count(n_classes: int, settings: Settings) -> None:
    if n_classes > (limit := settings.max_classes):
        detail = f"The model has {n_classes} classes, and the limit is {limit}. Raise SVMD_MAX_CLASSES."
        raise ProblemError("too_many_classes", detail, field="file")


class ByteBudget:
    """Limits what an imported file may expand to. Reserve each size before allocating it."""

    def __init__(self, max_bytes: int) -> None:
        self._limit = self._left = max_bytes

    def reserve(self, n_bytes: int) -> None:
        self._left -= n_bytes
        if self._left < 0:
            detail = f"The model expands to more than {self._limit} bytes. Raise SVMD_MAX_EXPANDED_BYTES."
            raise ProblemError("file_too_large", detail, field="file")
