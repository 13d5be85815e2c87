"""A search's summary and warnings, for the stored model."""

from svmd.app.errors import Notice
from svmd.app.learning.algorithms.interface import TUNABLE
from svmd.app.learning.metrics.registry import METRICS, defined
from svmd.app.learning.tuning.schemas import OPTIMISTIC, Tuning, TuningCell
from svmd.app.learning.tuning.search import Search
from svmd.app.learning.tuning.trial import Trial


def describe(found: Search, folds: int, seconds: float) -> Tuning:
    return Tuning(
        metric=found.best.metric,
        folds=folds,
        best=_cell(found.best),
        note=OPTIMISTIC,
        cells=[_cell(trial) for trial in found.trials],
        seconds=seconds,
    )


def warnings(found: Search) -> list[Notice]:
    notices = []
    if failed := [trial for trial in found.trials if trial.error]:
        message = f"{len(failed)} of {len(found.trials)} cells could not be fitted. {failed[0].error}"
        notices.append(Notice(code="cells_failed", message=message))
    if not found.cut_short:
        return notices + [notice for name in found.chosen for notice in _on_edge(found, name)]
    chosen = " and ".join(f"{name} = {value:.4g}" for name, value in found.chosen.items())
    why = "the best so far" if found.best.folds else "the nearest to the defaults, since no cell was scored"
    message = (
        f"The time limit ended the search. The model has {chosen}, {why}. "
        "Raise time_limit, or use fewer cells or folds."
    )
    return [*notices, Notice(code="tuning_cut_short", message=message)]


def _on_edge(found: Search, name: str) -> list[Notice]:
    """Warns if the best value is the smallest or largest of three or more, and no other ties with it."""
    best, value = found.best, found.chosen[name]
    tried = {dict(trial.cell)[name] for trial in found.trials}
    tied = any(
        trial.status == "complete" and dict(trial.cell)[name] != value and trial.score >= best.score
        for trial in found.trials
    )
    if name == "epsilon" and value == min(tried):  # a narrower tube changes next to nothing
        return []
    if len(tried) < 3 or tied or min(tried) < value < max(tried):
        return []
    end, beyond = ("smallest", "smaller") if value == min(tried) else ("largest", "larger")
    message = f"The best {name}, {value:.4g}, is the {end} that was tried. Put {beyond} ones in {name}_grid."
    return [Notice(code="best_on_edge", message=message)]


def _cell(trial: Trial) -> TuningCell:
    sign = METRICS[trial.metric].sign
    return TuningCell(
        **(dict.fromkeys(TUNABLE) | dict(trial.cell)),
        score=defined(sign * trial.score),
        fold_scores=[defined(sign * measure.score) for measure in trial.fold_measures],
        n_rows=trial.n_rows,
        status=trial.status,
        dropped=trial.status in ("dropped", "thinned"),
        error=str(trial.error) if trial.error else None,
    )
