"""Refusing an imported file."""

from svmd.app.errors import ProblemError


def refusal(reason: str, field: str = "file") -> ProblemError:
    return ProblemError("invalid_model_file", f"The {field} cannot be imported: {reason}.", field=field)


def require(condition: object, reason: str, field: str = "file") -> None:
    if not condition:
        raise refusal(reason, field)


class ByteBudget:
    """Limits what an imported file may expand to. Reserve each size before allocating it."""

    def __init__(self, max_bytes: int) -> None:
        self._limit = self._left = max_bytes

    def reserve(self, n_bytes: int) -> None:
        self._left -= n_bytes
        if self._left < 0:
            detail = f"The model expands to more than {self._limit} bytes. Raise SVMD_MAX_EXPANDED_BYTES."
            raise ProblemError("file_too_large", detail, field="file")
