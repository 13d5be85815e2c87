"""The stored form of a boosted model. Keys are listed here, so a rename in the solver cannot change them."""

from svmd.app.db.bundles import Bundle
from svmd.solver.boosting.fit import BoostFit
from svmd.solver.boosting.model import BoostModel
from svmd.solver.boosting.trees import Trees
from svmd.solver.matrices import Indices

TREE_ARRAYS = ("sizes", "features", "thresholds", "steps", "values")
HISTORY = ("tree_error", "vote", "z", "training_error", "error_bound", "normalised_margins")


def pack_model(model: BoostModel) -> Bundle:
    trees = {name: getattr(model.trees, name) for name in TREE_ARRAYS}
    facts = {"n_classes": model.n_classes, "n_features": model.n_features}
    return Bundle(facts, trees | {"rounds": model.rounds})


def unpack_model(bundle: Bundle) -> BoostModel:
    trees = Trees(**{name: bundle.arrays[name] for name in TREE_ARRAYS})
    return BoostModel(bundle.facts["n_classes"], bundle.facts["n_features"], bundle.arrays["rounds"], trees)


def pack_fit(fit: BoostFit, y: Indices, depth: int) -> Bundle:
    history = {name: fit.history[name].copy() for name in HISTORY}
    facts = {"stop_reasons": fit.stop_reasons, "depth": depth}
    return Bundle(facts, history | {"y": y, "margins": fit.margins})
