"""Evaluates a fitted model on new rows, within a number of threads."""

from functools import cached_property

from .solver import control, errors, matrices, model, prediction, threads, voting

RUN_ROWS = 256  # no more than one of the predictor's batches, which it never shares between threads


class Evaluator:
    def __init__(self, svm: model.SvmModel) -> None:
        self.svm = svm

    def __reduce__(self) -> tuple[type["Evaluator"], tuple[model.SvmModel]]:
        return Evaluator, (self.svm,)  # the predictor is large and quick to rebuild

    @cached_property
    def _predictor(self) -> prediction.Predictor:
        return prediction.Predictor(self.svm)

    def verdicts(self, X: matrices.Matrix, n_threads: int, *, keep_pairs: bool) -> list[voting.Verdict]:
        """One verdict for each run of rows, in order."""
        predictor = self._predictor
        step = max(min(RUN_ROWS, prediction.BATCH_VALUES // len(self.svm.intercepts)), 1)
        if X.shape[0] <= step or n_threads >= control.available_cores():
            return [predictor.predict(X, keep_pairs)]

        # Given all the rows at once, the predictor would take every core.
        runs, found = matrices.slices(X.shape[0], step), {}

        def decide(run: slice) -> None:
            found[run.start] = predictor.predict(X[run], keep_pairs)

        try:
            with threads.own_threads(lambda: n_threads) as pool:
                pool.each(decide, runs)
        except errors.KernelOverflowError:
            # Its message counts rows from the start of a run.
            raise errors.KernelOverflowError(
                "Some rows have values so large that the kernel overflows."
            ) from None
        return [found[run.start] for run in runs]
