"""The pieces of Markdown that the pages share."""

import json
from collections.abc import Iterable, Sequence


def page(title: str, *blocks: str) -> str:
    notice = "<!-- Written by `python -m tools.reference`. Change the code, not this page. -->"
    return "\n\n".join([notice, f"# {title}", *filter(None, blocks)]) + "\n"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    lines = [_row(row) for row in rows]
    return "\n".join([_row(headings), "|---" * len(headings) + "|", *lines]) if lines else ""


def _row(cells: Sequence[str]) -> str:
    escaped = (" ".join(cell.split()).replace("|", r"\|").replace("<", r"\<") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def literal(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
