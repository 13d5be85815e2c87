"""The estimator's probabilities, fitted to the margins of held-out rows."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from svmd.parameters import is_among
from svmd.solver.control import Budget
from svmd.solver.errors import InfeasibleNuError
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmFit
from svmd.solver.options import SvmOptions
from svmd.solver.probability.calibration import calibrate, count_folds, predict_held_out
from svmd.solver.probability.platt import Sigmoids
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.predict import Predictor
from svmd.targets import Targets

FOLD_TOL = 20  # times tol: a sigmoid averages many margins, so their errors cancel


def wants_probability(value: Any) -> bool:
    # "deprecated" is how scikit-learn 1.9 spells False, and arrives with parameters copied from its SVC.
    return bool(value) and not is_among(value, "deprecated")


def fit_probabilities(
    X: Matrix, targets: Targets, whole: SvmFit, budget: Budget, random_state: Any
) -> Sigmoids:
    y, weights = targets.y, whole.weights
    counted = np.flatnonzero(weights > 0)
    n_folds = count_folds(y[counted])
    # Shuffled, sorted by class and assigned to folds in turn, which stratifies classes of any size.
    order = check_random_state(random_state).permutation(counted)
    order = order[np.argsort(y[order], kind="stable")]
    margins = np.full(whole.margins.shape, np.nan)
    options = _fold_options(whole)
    for fold in range(n_folds):
        held = order[fold::n_folds]
        kept, limits = np.setdiff1d(counted, held), budget.part(1 / n_folds)
        known, kept_y = np.unique(y[kept], return_inverse=True)
        if not budget.spent:
            feasible = _feasible_options(options, kept_y, weights[kept])
            try:
                part = fit_svm(X[kept], kept_y, feasible, weights[kept], limits)
            except InfeasibleNuError:  # ν leaves this fold no margin, although it leaves one on all the rows
                continue
        if budget.spent:  # this fit may have been cut short
            message = f"time_limit left room for {fold} of the {n_folds} folds that probabilities rest on."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
            break
        predict = partial(Predictor(part.model, limits.backend).predict, threads=limits.threads)
        _, margins[held] = predict_held_out(predict, X[held], y[held], known, len(targets.classes))
    # Class weights move the boundary, but the probabilities stay those of the data.
    return calibrate(y, margins, whole.margins, targets.row_weights)[0]


def _fold_options(whole: SvmFit) -> SvmOptions:
    """With a small C, f varies by much less than the margin, and the folds need the full tolerance."""
    spread = np.median([whole.margins[whole.y == own].std() for own in range(whole.model.n_classes)])
    return replace(whole.options, tol=whole.options.tol * float(np.clip(2 * spread * FOLD_TOL, 1, FOLD_TOL)))


def _feasible_options(options: SvmOptions, y: Indices, weights: Floats) -> SvmOptions:
    """A fold's classes may be less balanced than the full data's, and then allow only a smaller ν."""
    if options.nu is None:
        return options
    totals = np.bincount(y, weights)
    return replace(options, nu=min(options.nu, float(2 * totals.min() / (totals.min() + totals.max()))))
