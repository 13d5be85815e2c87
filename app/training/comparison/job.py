"""A comparison job: sample the rows, cross-validate every family, and rank them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError
from svmd.app.jobs.schemas import Announce
from svmd.app.learning.options import override
from svmd.app.learning.validation.comparison import Comparison, FamilyResult
from svmd.app.learning.validation.folds import prepare_fold, scheme, split_rows
from svmd.app.learning.validation.splits import Split
from svmd.app.training.comparison.cross_validation import CrossValidation
from svmd.app.training.comparison.family import Family
from svmd.app.training.comparison.input import ComparisonInput
from svmd.app.training.comparison.ranking import rank_families, resamples_wanted
from svmd.app.training.comparison.sampling import MIN_ROWS, keyed_search_splits, row_limit, stratified_sample
from svmd.app.training.comparison.search import FoldSearch
from svmd.app.training.comparison.served import ServedFamily, served_families
from svmd.app.training.comparison.verdict import verdict
from svmd.app.training.dependence.check import dependence_warnings
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget, Control, Deadline
from svmd.solver.matrices import entries_per_row
from svmd.solver.threads import own_threads

KIND = "compare"
GRACE_SHARE, GRACE_SECONDS = 0.1, 0.5  # past the time limit, for the bootstrap
FLATTERED = "Do not trust these scores or their order: some rows depend on others, as the first warning says."
# The families that are usually quick go first, so that the others get the time they leave.
FIT_ORDER = (
    "naive_bayes",
    "decision_tree",
    "nearest_neighbours",
    "logistic_regression",
    "boosted_stumps",
    "svm",
    "neural_network",
    "random_forest",
    "boosted_trees",
    "bagged_trees",
)


def compare(payload: Bundle, control: Control, announce: Announce) -> Comparison:
    from svmd.app.training.comparison.baselines import BASELINES, MAX_DENSE_FEATURES  # slow to import

    data = ComparisonInput.from_bundle(payload)
    served = served_families(data.train_defaults)
    known: dict[str, Family] = {**BASELINES, **served}
    families = {name: known[name] for name in FIT_ORDER if name in data.families}
    deadline = Deadline(data.time_limit)
    examples, n_features, notices = _sample(data)
    splits, keys = split_rows(examples, data.folds, data.seed), examples.fold_keys
    if not len(splits):
        detail = f"The {len(examples.y):,} rows that were sampled leave no fold two classes to learn from."
        raise ProblemError("invalid_data", f"{detail} Use more folds, or add rows of the rare classes.")
    control = replace(control, time_limit=deadline.remaining)
    validation = CrossValidation(families, data.metric, data.seed, len(splits), control)

    def inner_splits(number: int) -> list[Split]:
        rows = splits[number][0]
        return keyed_search_splits(replace(examples, rows=[]).take(rows), data.seed) if keys else []

    @lru_cache(maxsize=1)
    def prepare(number: int) -> FoldSearch:
        fold = prepare_fold(examples, *splits[number], data.scale, data.max_prepared_cells)
        weights, n_classes = examples.sample_weights, len(examples.classes)
        return FoldSearch(
            fold, examples.y, weights, n_classes, data.seed, inner_splits(number), examples.positive
        )

    with own_threads(control.threads):  # holds BLAS to one thread outside the fits
        if not validation.deadline.passed:
            prepare(0)  # before forking, so that it takes none of a family's share of the time
        validation.run(prepare)
        if not validation.scored:
            raise _nothing_scored(validation)
        seconds = validation.deadline.remaining + GRACE_SHARE * data.time_limit + GRACE_SECONDS
        clusters = keys.clusters if keys else None
        if clusters is not None:
            clusters = clusters[np.concatenate([splits[at][1] for at in range(validation.folds)])]
        results, resamples = rank_families(validation, data.metric, data.seed, seconds, clusters)

    if keys and not all(map(inner_splits, range(validation.folds))):
        message = (
            f"Some fold's training rows have too few {keys.noun}s to be split again, so its settings were "
            f"chosen on shuffled rows. The scores still keep to {keys.source}."
        )
        notices.append(Notice(code="search_shuffled", message=message))
    selecting = [name for name in families if name in BASELINES and BASELINES[name].selects_features]
    if selecting and n_features > MAX_DENSE_FEATURES:
        message = (
            f"The rows have about {n_features:,} features. In each fit, {', '.join(selecting)} saw only the "
            f"{MAX_DENSE_FEATURES} that differ most between the classes."
        )
        notices.append(Notice(code="features_selected", message=message))
    held_y = np.concatenate([result.predictions.y for result in validation.scored[0].results.values()])
    if resamples < (wanted := resamples_wanted(len(held_y), len(examples.classes), data.metric)):
        message = (
            f"The time limit left room for {resamples:,} of {wanted:,} resamples, so rank_probabilities and "
            "beats_svm are rough. Raise time_limit for all."
        )
        notices.append(Notice(code="resamples_cut_short", message=message))
    baseline_accuracy = float(np.bincount(held_y).max() / len(held_y))
    dependence = _dependence(data, examples, replace(control, time_limit=deadline.remaining))
    doubts = [FLATTERED for each in dependence if each.code != "dependence_unchecked"]
    return Comparison(
        verdict=" ".join([*doubts, verdict(results, data.metric, baseline_accuracy)]),
        metric=data.metric,
        families=results,
        train_request=_train_request(results, served, data),
        classes=examples.classes,
        n_rows=len(held_y),
        scheme=scheme(examples),
        folds=validation.folds,
        resamples=resamples,
        baseline_accuracy=baseline_accuracy,
        warnings=[*dependence, *examples.warnings, *notices, *_warnings(validation, data, len(splits))],
    )


def _sample(data: ComparisonInput) -> tuple[Examples, int, list[Notice]]:
    """The rows that take part, and about how many features they have once prepared."""
    examples = data.examples.take(np.flatnonzero(data.examples.sample_weights > 0))

    def sample(count: int) -> Examples:
        return examples.take(stratified_sample(examples.y, count, data.folds, data.seed))

    probe = sample(MIN_ROWS)
    X = fit_preparation(probe, data.scale, data.max_prepared_cells).transform(probe)
    chosen = sample(row_limit(entries_per_row(X), len(examples.classes)))
    if len(chosen.y) == len(examples.y):
        return chosen, X.shape[1], []
    message = (
        f"The families were compared on a stratified sample of {len(chosen.y):,} of the "
        f"{len(examples.y):,} rows. With all of them, scores may be higher and the order may differ."
    )
    return chosen, X.shape[1], [Notice(code="rows_sampled", message=message)]


def _dependence(data: ComparisonInput, sample: Examples, control: Control) -> list[Notice]:
    """The check that /train makes, with its default SVM standing for every family."""
    is_whole = len(sample.y) == np.count_nonzero(data.examples.sample_weights)
    examples = data.examples if is_whole else sample  # only the whole has the ignored columns
    if examples.fold_keys:
        return []
    options = override(data.train_defaults, {"folds": data.folds, "scale": data.scale, "seed": data.seed})
    training = TrainingInput(options, examples, np.ones(len(examples.classes)), data.max_prepared_cells)
    try:
        preparation = fit_preparation(examples, data.scale, data.max_prepared_cells)
        X = preparation.transform(examples)
    except ProblemError:  # all the rows together may pass a limit that each fold kept to
        return []
    return dependence_warnings(training, preparation, X, Budget(replace(control, on_progress=None)))


def _train_request(
    results: list[FamilyResult], served: Mapping[str, ServedFamily], data: ComparisonInput
) -> dict[str, Any] | None:
    for result in results:
        if result.served and result.settings:
            chosen = {"algorithm": served[result.name].algorithm.name, **result.settings}
            return data.source_fields | chosen | {"scale": data.scale, "seed": data.seed}
    return None


def _warnings(validation: CrossValidation, data: ComparisonInput, n_folds: int) -> Iterator[Notice]:
    if validation.folds < n_folds:
        message = (
            f"The time limit left room for {validation.folds} of {n_folds} folds, "
            "the same for every family. Raise time_limit for all."
        )
        yield Notice(code="folds_cut_short", message=message)
    for run in validation.runs.values():
        if run.reason:
            yield Notice(code=f"family_{run.status}", message=f"{run.name} is not ranked. {run.reason}")
    weights = data.examples.sample_weights
    if "nearest_neighbours" in data.families and np.ptp(weights[weights > 0]) > 0:
        yield Notice(code="weights_ignored", message="nearest_neighbours gives every row the same weight.")


def _nothing_scored(validation: CrossValidation) -> ProblemError:
    if any(run.status == "timed_out" for run in validation.runs.values()):
        detail = "No family finished one fold within time_limit. Raise it, or name fewer families."
        return ProblemError("invalid_value", detail, field="time_limit")
    first = next(iter(validation.runs.values()))
    detail = (
        f"Every family failed on these rows; {first.name} with {first.reason} Try scaling, or other columns."
    )
    return ProblemError("invalid_data", detail)
