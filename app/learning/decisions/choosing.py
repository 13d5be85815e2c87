"""Chooses a model's cut on its held-out rows, and scores the rule on folds that had no part in the choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Notice, ProblemError, counted
from svmd.app.learning.decisions.rules import Rule
from svmd.app.learning.decisions.schemas import Decision
from svmd.app.learning.decisions.ties import level_ties
from svmd.app.learning.metrics.registry import METRICS, defined
from svmd.app.learning.metrics.scored import Predictions, join
from svmd.app.learning.validation.held_out import FoldPredictions
from svmd.solver.matrices import Floats, Indices
from svmd.solver.probability.platt import Sigmoids

RATES = ("recall", "precision")
MAX_BLOCKS = 10  # more folds are scored in this many blocks, since each needs a choice of its own
FEW_ROWS = 30  # decision_rough: a class has fewer held-out rows than this,
MAX_SHORTFALL = 0.05  # or a rate is lower by more than this on folds that had no part in the choice


@dataclass(frozen=True)
class Chooser:
    rule: Rule
    examples: Examples
    own_values: Floats  # the served model's f on its training rows
    tolerance: float  # within which a row is on the margin
    n_support: int

    def decide(
        self, folds: Sequence[FoldPredictions], rescored: Sequence[FoldPredictions], sigmoids: Sigmoids | None
    ) -> tuple[Decision, list[Notice]]:
        """`rescored` is what `rescore` gave, for these folds or for outer ones."""
        rule, (y, values, weights) = self.rule, self._pooled(folds)
        cut = rule.final_cut(y, values, weights, sigmoids)
        at_cut = Predictions(y, (values > cut).astype(np.intp), 2, positive=rule.positive)
        chosen, unseen = ({name: METRICS[name].score(p) for name in RATES} for p in (at_cut, join(rescored)))
        lower = {name: rate for name, rate in unseen.items() if rate < chosen[name] - MAX_SHORTFALL}
        if is_constant := not _has_both(at_cut.winners):
            lower = {}  # one answer for every row has the same rates on any fold
        decision = Decision(
            positive_class=self.examples.classes[rule.positive],
            rule=rule.name,
            value=rule.value,
            decision_value=cut,
            **{name: defined(rate) for name, rate in (chosen | lower).items()},
        )
        doubts = [
            f"its {name} is {chosen[name]:.0%} on the rows that chose it, but {rate:.0%} on other folds"
            for name, rate in lower.items()
        ]
        if is_constant:
            scores = counted(len(np.unique(values)), "distinct score")
            doubts.append(f"it puts every held-out row in one class, and the model gives them {scores}")
        return decision, self._warnings(y, len(rescored), doubts)

    def rescore(self, folds: Sequence[FoldPredictions]) -> list[FoldPredictions]:
        """Each fold as the rule would predict it, at a cut that the others chose. Ties are levelled."""
        y, values, weights = self._pooled(folds)
        sizes = [len(fold) for fold in folds]
        blocks, winners = np.repeat(np.arange(len(folds)) % MAX_BLOCKS, sizes), np.empty_like(y)
        for block in np.unique(blocks):
            own = blocks == block
            others = ~own if _has_both(y[~own]) else slice(None)
            winners[own] = values[own] > self.rule.cut(y[others], values[others], weights[others])
        margins, spans = (values * (2 * y - 1))[:, None], pairwise(accumulate(sizes, initial=0))
        return [
            replace(fold, winners=winners[start:end], margins=margins[start:end])
            for fold, (start, end) in zip(folds, spans, strict=True)
        ]

    def _pooled(self, folds: Sequence[FoldPredictions]) -> tuple[Indices, Floats, Floats]:
        """The held-out rows' classes, values and sample weights."""
        if not folds or not _has_both(join(folds).y):
            cause = "The folds held out rows of only one class" if folds else "No fold was fitted in time"
            remedy = "Use other folds, or add rows" if folds else "Raise time_limit"
            detail = f"{cause}, so there is nothing to meet {self.rule.name} on. {remedy}."
            raise ProblemError("no_held_out_rows", detail, field=self.rule.name)
        rows = np.concatenate([fold.rows for fold in folds])
        values = np.concatenate([fold.values for fold in folds])
        levelled = level_ties(
            values, self.own_values[rows], self.tolerance, self.n_support / len(self.own_values)
        )
        return self.examples.y[rows], levelled, self.examples.sample_weights[rows]

    def _warnings(self, y: Indices, n_folds: int, doubts: list[str]) -> list[Notice]:
        if (sizes := np.bincount(y)).min() < FEW_ROWS:
            label = quote_label(self.examples.classes[sizes.argmin()])
            doubts = [*doubts, f"it rests on {counted(sizes.min(), 'held-out row')} of {label}"]
        if n_folds == 1:
            doubts = [*doubts, "it was chosen and scored on a single fold"]
        message = (
            f"The threshold for {self.rule.name} is rough: {'; '.join(doubts)}. "
            "Add rows or try another model, and evaluate it on new rows before you rely on it."
        )
        return [Notice(code="decision_rough", message=message)] if doubts else []


def plain_decision(examples: Examples, metrics: dict[str, float]) -> Decision:
    """For a positive class without a rule."""
    rates = {name: metrics.get(name) for name in RATES}
    label = examples.classes[examples.positive]
    return Decision(positive_class=label, rule=None, value=None, decision_value=0.0, **rates)


def _has_both(y: Indices) -> bool:
    return bool(y.any() and not y.all())
