"""The estimator's probabilities, fitted to the margins of held-out rows."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from svmd.solver import control, matrices, model
from svmd.solver.probability import calibration, platt
from svmd.solver.svm import classification as fit
from svmd.solver.svm import predict as prediction
from svmd.targets import Targets


def fit_probabilities(
    X: matrices.Matrix, targets: Targets, whole: model.SvmFit, budget: control.Budget, random_state: Any
) -> platt.Sigmoids:
    y, counted = targets.y, np.flatnonzero(targets.weights > 0)
    n_folds = calibration.count_folds(y[counted])
    # Shuffled, sorted by class and dealt out in turn, which stratifies classes of any size.
    order = check_random_state(random_state).permutation(counted)
    order = order[np.argsort(y[order], kind="stable")]
    margins = np.full(whole.margins.shape, np.nan)
    for fold in range(n_folds):
        held = order[fold::n_folds]
        kept, limits = np.setdiff1d(counted, held), budget.part(1 / n_folds)
        known, kept_y = np.unique(y[kept], return_inverse=True)
        if not budget.spent:
            part = fit.fit_svm(X[kept], kept_y, whole.options, targets.weights[kept], limits)
        if budget.spent:  # this fit may have been cut short
            message = f"time_limit left room for {fold} of the {n_folds} folds that probabilities rest on."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
            break
        predict = partial(prediction.Predictor(part.model).predict, threads=limits.threads)
        _, margins[held] = calibration.judge_held_out(predict, X[held], y[held], known, len(targets.classes))
    # Class weights move the boundary, but the probabilities stay those of the data.
    return calibration.calibrate(y, margins, whole.margins, targets.weights / targets.class_weights[y])[0]
