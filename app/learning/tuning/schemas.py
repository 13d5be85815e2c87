"""The reply schemas of a search."""

from pydantic import BaseModel, Field

OPTIMISTIC = (
    "The best score is optimistic, and so are the model's scores: the same folds chose it and scored it. "
    "For a fair figure, evaluate the model on rows that it has not seen."
)
NESTED = (
    "The best score is optimistic: the same folds chose the winner and scored it. "
    "The model's scores and validation are fair, since they come from outer folds."
)


class TuningCell(BaseModel):
    """One choice of C, gamma and epsilon. One that is not tuned is null."""

    C: float | None
    gamma: float | None
    epsilon: float | None = None
    score: float | None = Field(description="The metric over the folds that it finished. Null with none.")
    fold_scores: list[float | None] = Field(description="Null where a fold's rows leave it undefined.")
    n_rows: int = Field(description="The rows that its folds were cut from: all, or a subsample.")
    status: str = Field(
        description="complete; dropped, as clearly worse than another cell; thinned, after a subsample; "
        "unfinished, at the time limit; or failed"
    )
    dropped: bool = Field(description="Whether it was given up early: dropped or thinned.")
    error: str | None = Field(description="Why it failed.")


class Tuning(BaseModel):
    """How C, gamma and epsilon were chosen."""

    metric: str = Field(description="What the search optimised.")
    folds: int
    best: TuningCell = Field(description="The cell at which the model was fitted on all rows.")
    note: str = Field(description="Says that the best score is optimistic.")
    cells: list[TuningCell] = Field(description="Every cell that was tried, by C, gamma and epsilon.")
    seconds: float = Field(description="The time of the search, without the last fit.")
