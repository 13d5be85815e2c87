"""The options of AdaBoost, and their limits."""

from dataclasses import dataclass

from svmd.solver.errors import InvalidProblemError

MAX_ROUNDS, MAX_DEPTH = 5_000, 8
MAX_LEAVES = 4_000_000  # over all machines. It bounds a model's size, and allows 141 classes by default


@dataclass(frozen=True)
class BoostOptions:
    rounds: int = 200
    depth: int = 1
    learning_rate: float = 1.0
    confidence_rated: bool = False
    early_stopping: bool = False
    patience: int = 50
    seed: int = 0

    def check(self, n_machines: int) -> None:
        if not (1 <= self.rounds <= MAX_ROUNDS and 1 <= self.depth <= MAX_DEPTH):
            raise InvalidProblemError(f"rounds must be 1 to {MAX_ROUNDS:,}, and depth 1 to {MAX_DEPTH}.")
        if not (0 < self.learning_rate <= 1 and self.patience >= 1):
            raise InvalidProblemError("learning_rate must be above 0 and at most 1, and patience at least 1.")
        if (leaves := n_machines * self.rounds << self.depth) > MAX_LEAVES:
            raise InvalidProblemError(
                f"{n_machines:,} pairs of classes, {self.rounds:,} rounds and depth {self.depth} make up to "
                f"{leaves:,} leaves, and the limit is {MAX_LEAVES:,}. Lower rounds or depth."
            )
