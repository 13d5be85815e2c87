"""Optional dependencies."""

from importlib.util import find_spec

from svmd.app.errors import ProblemError


def require_extra(extra: str, purpose: str = "This request") -> None:
    """Raises `missing_extra` unless the extra is installed. An extra is named after its module."""
    if find_spec(extra) is None:
        detail = (
            f"{purpose} needs the extra {extra!r}, which this server lacks. "
            f"In svmd's checkout, run: pip install '.[{extra}]'"
        )
        raise ProblemError("missing_extra", detail)
