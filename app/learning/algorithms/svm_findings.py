"""The findings that only a support vector machine can have."""

from collections.abc import Iterator

import numpy as np

from svmd.app.errors import Finding, Notice
from svmd.app.learning.algorithms.findings import (
    PreparedRows,
    TrainingRows,
    convergence_warnings,
    predicts_one_class,
    stopped_early,
    uneven_scales,
)
from svmd.app.learning.algorithms.landmarks import restriction
from svmd.app.learning.algorithms.score_findings import tied_scores
from svmd.solver.diagnostics.fit_checks import (
    correct_without_own_term,
    expansion_error,
    kernel_sums_to_others,
    support_share,
)
from svmd.solver.kernels.functions import Linear, resolve_gamma
from svmd.solver.matrices import Indices
from svmd.solver.model import ExpansionFit, SvmFit
from svmd.solver.svm.one_vs_rest import as_two_classes

MIN_ROWS = 20  # for gamma_too_large and many_support_vectors. With fewer, most rows support any model
# gamma_too_large: this share of the distinct rows are isolated support vectors. One is isolated if its kernel
# values with all the others sum to under ISOLATED. Its value with itself is 1.
ISOLATED_SHARE, ISOLATED = 0.5, 0.25
# With landmarks, the same share of them is isolated. Their β can be large, so the limit on the sum is lower.
OUT_OF_REACH = 0.01
# many_support_vectors: this share of the machines' rows are support vectors. It is an alarm if the model also
# keeps over MAX_ERROR_SHARE of the baseline's errors.
SUPPORT_SHARE, MAX_ERROR_SHARE = 0.9, 0.5


def fit_warnings(fit: SvmFit | ExpansionFit) -> list[Notice]:
    """What the certificates leave unproved."""
    warnings = convergence_warnings(fit.certificates)
    if fit.options.landmarks:
        message = restriction(len(fit.model.support_rows), fit.converged)
        warnings.append(Notice(code="restricted_to_landmarks", message=message))
    return warnings


def svm_findings(fit: SvmFit, rows: TrainingRows) -> list[Finding]:
    """A cause is listed before the findings that it can lead to."""
    return [
        *fit_findings(fit, rows),
        *_alphas_inexact(fit),
        *memorises(fit, rows, rows.held_out_accuracy),
        *_predicts_one_class(fit, fit.winners, rows),
        *_many_support_vectors(fit, rows),
    ]


def one_vs_rest_findings(fit: ExpansionFit, winners: Indices, rows: TrainingRows) -> list[Finding]:
    """The machines share their kernel and their rows, so the largest class's stands for them all."""
    largest = as_two_classes(fit, rows.y, int(rows.class_sizes.argmax()))
    return [
        *fit_findings(fit, rows),
        *_alphas_inexact(largest),
        *memorises(largest, rows, rows.held_out_accuracy),
        *_predicts_one_class(fit, winners, rows),
    ]


def fit_findings(fit: SvmFit | ExpansionFit, rows: PreparedRows) -> Iterator[Finding]:
    """For any task."""
    yield from stopped_early(fit.certificates, fit.options.tol)
    # A linear machine can offset a narrow feature with a large weight. Other kernels cannot.
    tolerant = isinstance(fit.model.kernel, Linear) and fit.converged
    yield from uneven_scales(rows, "note" if tolerant else "alarm")


def _alphas_inexact(fit: SvmFit) -> Iterator[Finding]:
    if fit.converged and (error := expansion_error(fit.model)) > fit.options.tol:
        yield Finding(
            code="alphas_inexact",
            severity="note",
            message="The stored α do not reproduce this linear model, which predicts from its weights.",
            evidence=f"Summed over the support vectors in float64, f is off by up to {error:.3g}. "
            "Very large feature values, such as timestamps, have that effect.",
            advice="Use the weights in your own code, or train with scale=standard.",
        )


def memorises(
    fit: SvmFit | ExpansionFit, rows: PreparedRows, accuracy: float | None = None
) -> Iterator[Finding]:
    kernel = fit.model.kernel
    if not kernel.stationary or (distinct := rows.n_distinct) < MIN_ROWS:
        return
    if (supporting := len(np.unique(rows.copies[fit.model.support_rows]))) < ISOLATED_SHARE * distinct:
        yield from _landmarks_out_of_reach(fit, rows)
        return
    similarities = kernel_sums_to_others(fit, rows.copies)
    isolated = float(np.mean(similarities < ISOLATED))
    if isolated * supporting < ISOLATED_SHARE * distinct:
        return
    evidence = (
        f"With gamma = {kernel.gamma:.3g}, {isolated:.0%} of {len(similarities)} sampled support vectors "
        f"stand alone: their kernel values with all the others add up to less than {ISOLATED}, against 1 "
        "with themselves. A new row as far from them gets little but the intercept."
    )
    if accuracy is not None:
        evidence += f" Cross-validated accuracy is {accuracy:.1%}."
    yield Finding(
        code="gamma_too_large",
        severity="alarm",
        message="Gamma is so large that the model memorises its training rows.",
        evidence=evidence,
        advice=f"Lower gamma: gamma=scale gives {resolve_gamma('scale', rows.X):.3g} on these rows. "
        "Compare the results with folds=5.",
    )


def _landmarks_out_of_reach(fit: SvmFit | ExpansionFit, rows: PreparedRows) -> Iterator[Finding]:
    """A model of few landmarks cannot memorise its rows. Too large a gamma leaves most of them unreached."""
    if not fit.options.landmarks or len(fit.model.support_rows) < MIN_ROWS:
        return
    similarities = kernel_sums_to_others(fit, rows.copies)
    if (isolated := float(np.mean(similarities < OUT_OF_REACH))) < ISOLATED_SHARE:
        return
    yield Finding(
        code="gamma_too_large",
        severity="alarm",
        message="Gamma is so large that the landmarks do not reach most rows.",
        evidence=f"With gamma = {fit.model.kernel.gamma:.3g}, {isolated:.0%} of {len(similarities)} sampled "
        f"landmarks stand alone: their kernel values with all the others add up to less than {OUT_OF_REACH}. "
        "A row as far from them gets little but the intercept.",
        advice=f"Lower gamma, or raise landmarks. gamma=scale gives {resolve_gamma('scale', rows.X):.3g} on "
        "these rows.",
    )


def _predicts_one_class(
    fit: SvmFit | ExpansionFit, winners: Indices, rows: TrainingRows
) -> Iterator[Finding]:
    C = None if fit.options.hard_margin or fit.options.nu else fit.options.C
    # Uninformative features have the same effect at any C, so C is named as the cause only if it is small.
    small_C = fit.converged and C is not None and C * np.median(fit.weights[rows.counted]) < 1
    return predicts_one_class(winners, rows, C, bool(small_C))


def _many_support_vectors(fit: SvmFit, rows: TrainingRows) -> Iterator[Finding]:
    """The number of landmarks was chosen and not learnt, so it says nothing of the rule."""
    if fit.options.landmarks or rows.count < MIN_ROWS or (share := support_share(fit)) < SUPPORT_SHARE:
        return
    if len(tied_scores(fit.margins, rows, fit.options.tol, fit.model.kernel.name)) > 1:
        return  # its rule is so simple that nearly every row lies on a margin
    accuracy, source = rows.held_out_accuracy, "Cross-validated accuracy"
    if accuracy is None:
        accuracy = float(correct_without_own_term(fit)[rows.counted].mean())
        source = "With each row's own term taken out of f, training accuracy"
    learns = 1 - accuracy <= MAX_ERROR_SHARE * (1 - rows.baseline_accuracy)
    C = "C in place of nu" if fit.options.nu else "C"
    remedy = (
        f"Lower gamma or raise {C}" if fit.model.kernel.stationary else f"Raise {C} or try the rbf kernel"
    )
    yield Finding(
        code="many_support_vectors",
        severity="note" if learns else "alarm",
        message="Nearly every row is a support vector, so the model has found no simple rule.",
        evidence=f"{share:.0%} of a machine's rows are support vectors. {source} is {accuracy:.1%}, "
        f"against {rows.baseline_accuracy:.1%} for always answering with the most frequent class.",
        advice=f"{remedy}, and compare with folds=5. If nothing helps, add rows or better features.",
    )
