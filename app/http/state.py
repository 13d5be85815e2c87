"""Gives routes the objects that `app.state` holds for the life of the process."""

from typing import Annotated, Any

from fastapi import Depends, Request
from sqlalchemy import Engine

from svmd.app.settings import Settings


def from_state(name: str) -> Any:
    async def provide(request: Request) -> Any:  # FastAPI would run a plain function in a thread
        return getattr(request.app.state, name)

    return Depends(provide)


Database = Annotated[Engine, from_state("engine")]
CurrentSettings = Annotated[Settings, from_state("settings")]
