"""Dependencies that are optional, or imported only when first needed."""

import threading
from importlib.util import find_spec

from svmd.app.errors import ProblemError

# Threads that enter scikit-learn by different modules can see each other's half-imported ones.
SKLEARN_IMPORT = threading.Lock()


def require_extra(extra: str, purpose: str = "This request") -> None:
    """Raises `missing_extra` unless the extra is installed. An extra is named after its module."""
    if find_spec(extra) is None:
        detail = (
            f"{purpose} needs the extra {extra!r}, which this server lacks. "
            f"In svmd's checkout, run: pip install '.[{extra}]'"
        )
        raise ProblemError("missing_extra", detail)
