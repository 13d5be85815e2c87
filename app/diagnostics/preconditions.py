"""What the service fitted to the training rows before the learner saw them. A guarantee allows nothing."""

from svmd.app.models.schemas import Model


def learnt_from_rows(model: Model) -> list[str]:
    kinds = {column.kind for column in model.columns or [] if column.role == "feature"}
    steps = {
        "The scaling was fitted to these rows.": model.parameters.scale not in (None, "none"),
        "The categories were read from these rows.": "categorical" in kinds,
        "The vocabulary and its weights were fitted to these rows.": "text" in kinds,
        "Tuning chose gamma on these rows.": _gamma_was_chosen(model),
        "Gaps were filled from these rows.": any(
            notice.code == "values_imputed" for notice in model.warnings
        ),
    }
    return [sentence for sentence, happened in steps.items() if happened]


def _gamma_was_chosen(model: Model) -> bool:
    """C does not count: the uniform bound holds for every w at once, if the kernel was fixed beforehand."""
    return model.tuning is not None and len({cell.gamma for cell in model.tuning.cells}) > 1
