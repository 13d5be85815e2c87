"""Refusing an imported file."""

from svmd.app.errors import ProblemError


def refusal(reason: str, field: str = "file") -> ProblemError:
    return ProblemError("invalid_model_file", f"The {field} cannot be imported: {reason}.", field=field)


def require(holds: object, reason: str, field: str = "file") -> None:
    if not holds:
        raise refusal(reason, field)


class Allowance:
    """What a file may expand to, over all its parts. Each size is claimed before it is allocated."""

    def __init__(self, most_bytes: int) -> None:
        self._most = self._left = most_bytes

    def claim(self, n_bytes: int) -> None:
        self._left -= n_bytes
        if self._left < 0:
            detail = f"The model expands to more than {self._most} bytes. Raise SVMD_MAX_EXPANDED_BYTES."
            raise ProblemError("file_too_large", detail, field="file")
