"""A model's decision, as users see it."""

from pydantic import BaseModel, Field

from svmd.app.data.tables.labels import Label


class Decision(BaseModel):
    """Every way of predicting obeys it. Each row counts once here, whatever its weight.

    With `outer_folds`, the threshold is still chosen on the search's own folds, while `scores`, /curve and
    /held-out come from the outer ones, so it need not be a point of that curve. If the model has only a few
    distinct scores, each held-out value is first moved to the nearest of them, so a rule may overshoot.
    """

    positive_class: Label = Field(description="The class that F1, precision, recall and the rule are about.")
    rule: str | None = Field(
        description="threshold, min_recall, min_precision or miss_cost. Null with positive_class alone."
    )
    value: float | None = Field(description="The number that the request gave for the rule.")
    decision_value: float = Field(
        description="A row is classes[1] if its f is above this, and classes[0] if not. 0 without a rule."
    )
    recall: float | None = Field(
        description="At that value, on held-out rows. Null without folds. If it proves too high on folds "
        "that had no part in the choice, this is their figure, and there is a warning."
    )
    precision: float | None = Field(description="Likewise. Also null if no row was predicted as positive.")
