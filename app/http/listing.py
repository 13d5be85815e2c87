"""The query parameters of routes that give a list."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query

from svmd.app.db.briefs import BRIEF_ITEMS, BRIEF_WARNINGS


@dataclass(frozen=True)
class Window:
    limit: int
    offset: int

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


async def _window(
    limit: Annotated[int, Query(ge=0, le=100_000, description="The most items to give.")] = 100,
    offset: Annotated[int, Query(ge=0, lt=1 << 31, description="How many items to skip.")] = 0,
) -> Window:
    return Window(limit, offset)


Paging = Annotated[Window, Depends(_window)]
Search = Annotated[
    str | None,
    Query(description="Only items whose name, or a job's target, holds this text, in any letter case."),
]
Brief = Annotated[
    bool,
    Query(
        description="Leave out what grows with the width of a table: `features` and `columns` are empty, "
        f"`warnings` has only the first {BRIEF_WARNINGS}, and a `request` that lists over {BRIEF_ITEMS} "
        "columns is null."
    ),
]
