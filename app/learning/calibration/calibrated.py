"""A model's probabilities, as they are stored and served."""

from dataclasses import dataclass

import numpy as np

from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.interface import Predictor, vote_on_part
from svmd.app.phrases import Count, Phrase, RowList, RowNumber, RowTotal
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import Votes, row_batches
from svmd.solver.probability.iterated import couple_by_iteration
from svmd.solver.probability.platt import Sigmoids

NAMED_ROWS = 10  # in a message


@dataclass(frozen=True)
class Calibration:
    sigmoids: Sigmoids
    class_weighted: bool
    iterated: bool = False  # an uploaded scikit-learn model couples its pairs as it did there

    def to_bundle(self) -> Bundle:
        arrays = dict(vars(self.sigmoids))
        facts = {"n_classes": arrays.pop("n_classes"), "class_weighted": self.class_weighted}
        return Bundle(facts | {"iterated": True} if self.iterated else facts, arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Calibration":
        facts = bundle.facts
        sigmoids = Sigmoids(facts["n_classes"], **bundle.arrays)
        return cls(sigmoids, facts["class_weighted"], facts.get("iterated", False))

    def probabilities(self, pair_values: Floats) -> Floats:
        """(rows, classes), from f(x) of shape (rows, machines)."""
        if self.iterated:
            return couple_by_iteration(self.sigmoids.log_odds(pair_values), self.sigmoids.n_classes)
        return self.sigmoids.probabilities(pair_values)

    def predict(self, predictor: Predictor, X: Matrix, keep_pairs: bool = False) -> tuple[Votes, Floats]:
        """The predictor's own votes, and probabilities of shape (rows, classes)."""
        n, n_classes = X.shape[0], self.sigmoids.n_classes
        parts = row_batches(n, n_classes)
        if len(parts) == 1 or keep_pairs or n_classes == 2:
            whole = predictor.predict(X, keep_pairs=True)
            return whole, self.probabilities(whole.kept_values)
        whole = Votes.blank(n, len(self.sigmoids.slopes), keep_pairs=False)
        probabilities = np.empty((n, n_classes))
        for part in parts:
            votes = vote_on_part(predictor, X, part)
            whole.put(part, (votes.winners, votes.distances, votes.inside_margin), votes.kept_values)
            probabilities[part] = self.probabilities(votes.kept_values)
        return whole, probabilities

    def disagreements(
        self, winners: Indices, probabilities: Floats, classes: list[Label], by_votes: bool = True
    ) -> list[Notice]:
        """Warns of rows whose label is not their most probable class. Probabilities never change a label.

        Class weights move the boundary on purpose, so a model that has them is not warned of it.
        """
        if self.class_weighted:
            return []
        rows = np.flatnonzero(probabilities[np.arange(len(winners)), winners] < probabilities.max(axis=1))
        if not len(rows):
            return []
        first = probabilities[rows[0]]
        predicted, likeliest = (
            f"{quote_label(classes[at])} ({first[at]:.3f})" for at in (winners[rows[0]], first.argmax())
        )
        message = Phrase(
            "The prediction is not the most probable class in {count:,} of {n_rows:,} rows: "
            "{rows} (counted from 0). Row {row} is predicted as {predicted}, "
            "and its most probable class is {likeliest}. {reason}",
            count=Count(len(rows)),
            n_rows=RowTotal(len(winners)),
            rows=RowList(rows[:NAMED_ROWS].tolist(), len(rows), NAMED_ROWS),
            row=RowNumber(rows[0]),
            predicted=predicted,
            likeliest=likeliest,
            reason=self._reason(by_votes),
        )
        return [message.notice("label_not_most_probable")]

    def _reason(self, by_votes: bool) -> str:
        if self.sigmoids.n_classes > 2:
            rule = "counts each machine's vote as one" if by_votes else "follows the leading score"
            return (
                f"A prediction {rule}, however narrow, "
                "while the probabilities weigh how sure each machine proved on held-out rows."
            )
        if self.sigmoids.flat[0]:
            return (
                "A prediction follows the sign of f, but on held-out rows f did not tell the classes apart, "
                "so the probabilities stay near their shares of the rows."
            )
        even = -self.sigmoids.offsets[0] / self.sigmoids.slopes[0]
        return (
            "A prediction follows the sign of f, "
            f"but on held-out rows the classes proved equally likely at f = {even:.3g}."
        )
