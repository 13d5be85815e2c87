"""The bound on a whole model's error, and whether these rows make it a guarantee."""

from svmd.app.diagnostics.evaluation.overlap import Hashes, TrainingSample
from svmd.app.diagnostics.schemas import Bound
from svmd.app.errors import Notice
from svmd.solver.diagnostics.bounds.held_out import held_out_limit

INDEPENDENT = "The rows are drawn independently, from the same source as those that the model will meet."
UNUSED = "The rows took no part in training, tuning or choosing this model."
REMEDY = "so the scores flatter the model. Evaluate on rows that took no part in training."


def reuse_warning(sample: TrainingSample, hashes: Hashes) -> Notice | None:
    if sample.is_whole_of(hashes):
        return Notice(code="training_data", message=f"These rows are the training data, {REMEDY}")
    if sample.overlaps(hashes):
        message = f"More of these rows are training rows than chance would give, {REMEDY}"
        return Notice(code="training_overlap", message=message)
    return None


def held_out(n_errors: int, n_rows: int, delta: float, reuse: Notice | None) -> Bound:
    value = held_out_limit(n_errors, n_rows, delta)
    return Bound(
        name="held_out",
        value=value,
        kind="estimate" if reuse else "guarantee",
        vacuous=value >= 1,
        terms={"errors": n_errors, "m": n_rows, "error_rate": n_errors / n_rows, "delta": delta},
        conditions=[INDEPENDENT, reuse.message if reuse else UNUSED],
    )
