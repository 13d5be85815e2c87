"""From the families' held-out predictions to their scores and ranks."""

from collections import Counter

import numpy as np

from svmd.app.learning.metrics import METRICS, join
from svmd.app.learning.validation.comparison import FamilyResult, FamilyScores
from svmd.app.training.comparison.bootstrap import bootstrap_scores, rank_probabilities, share_ahead
from svmd.app.training.comparison.cross_validation import CrossValidation, FamilyRun
from svmd.app.training.comparison.family import Settings
from svmd.app.training.comparison.served import ServedFamily


def rank_families(validation: CrossValidation, metric: str, seed: int) -> tuple[list[FamilyResult], int]:
    """The families, best first, and the number of resamples."""
    results = {
        run.name: FamilyResult(
            name=run.name,
            served=isinstance(run.family, ServedFamily),
            status=run.status,
            reason=run.reason,
            seconds=run.seconds,
        )
        for run in validation.runs
    }
    scored, names = validation.scored, [run.name for run in validation.scored]
    predictions = [join([fold.predictions for fold in run.results]) for run in scored]
    observed = np.concatenate([METRICS[metric].sort_keys(each) for each in predictions])
    resampled = bootstrap_scores(predictions, metric, seed)
    for at, probabilities in enumerate(rank_probabilities(resampled)):
        result = results[names[at]]
        result.scores = FamilyScores(
            **{
                name: np.nan_to_num(METRICS[name].score(predictions[at]), nan=METRICS[name].fallback)
                for name in FamilyScores.model_fields
            }
        )
        result.rank = 1 + int(np.count_nonzero(observed > observed[at]))
        result.rank_probabilities = probabilities.tolist()
        result.settings = _most_chosen(scored[at])
        if "svm" in names and result.name != "svm":
            result.beats_svm = share_ahead(resampled[at], resampled[names.index("svm")])
    return sorted(results.values(), key=lambda result: result.rank or np.inf), resampled.shape[1]


def _most_chosen(run: FamilyRun) -> Settings:
    votes = Counter(result.candidate for result in run.results)
    return min(run.results, key=lambda result: (-votes[result.candidate], result.candidate)).settings
