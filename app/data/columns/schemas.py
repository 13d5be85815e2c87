"""The API's descriptions of a column. Pool processes import this module, so it must not load Polars."""

from pydantic import BaseModel, Field

KIND = "numeric, categorical, date, text, vector, identifier or constant."


class ColumnSummary(BaseModel):
    """A column of a dataset."""

    name: str
    kind: str = Field(description=KIND)
    n_missing: int = Field(description="Cells that are empty, marked as missing, or unreadable as the kind.")
    n_distinct: int = Field(description="Different values. Spellings of one value count once.")
    reason: str = Field(description="Why the column is of this kind.")
    examples: list[str] = Field(default=[], description="A few different cells.")


class ColumnDecision(BaseModel):
    """What training did with a column."""

    name: str
    kind: str = Field(description=KIND)
    role: str = Field(
        description="feature, target, weight, group, fold, ignored (by the request) "
        "or dropped (by the service)."
    )
    reason: str
    value: str | None = Field(
        default=None,
        description="The only value of a constant column, which drift watches. Null for a date, which always "
        "moves on, and for a long text.",
    )
