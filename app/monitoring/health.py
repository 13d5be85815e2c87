"""Health checks. They make no query, so they answer under any load."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from svmd.app.background import check_health
from svmd.app.http.problems import problems
from svmd.app.models.routes import Cache

router = APIRouter(prefix="/health", tags=["health"], responses=problems())


class Health(BaseModel):
    status: str = Field(description="ok, or degraded: the database is away, and only loaded models answer")


@router.head("/live", include_in_schema=False)
@router.get("/live", operation_id="check_live", summary="Check that the process answers")
async def check_live() -> Health:
    check_health()
    return Health(status="ok")


@router.head("/ready", include_in_schema=False)
@router.get("/ready", operation_id="check_ready", summary="Check that the service can take requests")
async def check_ready(cache: Cache) -> Health:
    check_health()
    return Health(status="ok" if cache.database_answers else "degraded")
