"""From the families' held-out answers to their scores and ranks."""

from collections import Counter

import numpy as np

from svmd.app.learning.validation.comparison import FamilyResult, FamilyScores
from svmd.app.training.comparison.bootstrap import rank_probabilities, resampled_merits, share_ahead
from svmd.app.training.comparison.cross_validation import Contest, Entrant
from svmd.app.training.comparison.family import Settings
from svmd.app.training.comparison.scoring import METRICS, FamilyAnswers, merits, score
from svmd.app.training.comparison.served import Served


def standings(contest: Contest, metric: str, seed: int) -> tuple[list[FamilyResult], int]:
    """The families, best first, and the number of resamples."""
    results = {
        entrant.name: FamilyResult(
            name=entrant.name,
            served=isinstance(entrant.family, Served),
            status=entrant.status,
            reason=entrant.reason,
            seconds=entrant.seconds,
        )
        for entrant in contest.entrants
    }
    scored, names = contest.scored, [entrant.name for entrant in contest.scored]
    answers = [FamilyAnswers.join([trial.answers for trial in entrant.trials]) for entrant in scored]
    observed = np.concatenate([merits(each, metric) for each in answers])
    resampled = resampled_merits(answers, metric, seed)
    for at, probabilities in enumerate(rank_probabilities(resampled)):
        result = results[names[at]]
        result.scores = FamilyScores(**{name: score(answers[at], name) for name in METRICS})
        result.rank = 1 + int(np.count_nonzero(observed > observed[at]))
        result.rank_probabilities = probabilities.tolist()
        result.settings = _most_chosen(scored[at])
        if "svm" in names and result.name != "svm":
            result.beats_svm = share_ahead(resampled[at], resampled[names.index("svm")])
    return sorted(results.values(), key=lambda result: result.rank or np.inf), resampled.shape[1]


def _most_chosen(entrant: Entrant) -> Settings:
    votes = Counter(trial.candidate for trial in entrant.trials)
    return min(entrant.trials, key=lambda trial: (-votes[trial.candidate], trial.candidate)).settings
