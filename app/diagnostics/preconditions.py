"""What the service fitted to the training rows before the learner saw them. A guarantee allows nothing."""

from app.models.schemas import Model


def learnt_from_rows(model: Model) -> list[str]:
    kinds = {column.kind for column in model.columns or [] if column.role == "feature"}
    steps = {
        "The scaling was fitted to these rows.": model.parameters.scale not in (None, "none"),
        "The categories were read from these rows.": "categorical" in kinds,
        "The vocabulary and its weights were fitted to these rows.": "text" in kinds,
        "Gaps were filled from these rows.": any(
            notice.code == "values_imputed" for notice in model.warnings
        ),
    }
    return [sentence for sentence, happened in steps.items() if happened]
