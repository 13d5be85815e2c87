"""Schemas shared by request bodies and paginated lists."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")

# fail_fast stops at the first bad cell. Otherwise a large bad body would build an error for each cell.
Row = Annotated[list[float], Field(fail_fast=True)]
Rows = Annotated[list[Row], Field(fail_fast=True, min_length=1)]
Names = Annotated[list[str], Field(fail_fast=True)]
MAX_ID_LENGTH = 256
RowId = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
RowIds = Annotated[list[RowId], Field(fail_fast=True)]
Records = Annotated[list[dict[str, Any]], Field(fail_fast=True, min_length=1)]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, ser_json_inf_nan="constants")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int = Field(description="How many there are on all pages.")


KeepCase = Annotated[
    bool | None,
    Field(
        description="Whether labels and categories that differ only in letter case stay apart. By default "
        "they do if the file declares them, or if a second spelling is common too: it has 3 rows, and 10% of "
        "a short code's rows or 25% of a word's. A dataset keeps the choice unless a request gives another."
    ),
]
