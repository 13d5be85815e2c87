"""Examples written by hand, so that these tests do not depend on how kinds are inferred."""

import numpy as np

from svmd.app.data.columns.column import ColumnSpec, NumberColumn, StringColumn
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.preparation import fit_preparation, load_preparation
from svmd.app.db.bundles import Bundle
from svmd.solver.matrices import dense

MAX_CELLS = 10**8


def table(weights=None, **columns):
    """Each column is name=(kind, cells), with None for a missing value."""
    rows = [
        _column(ColumnSpec(name, kind, at), cells) for at, (name, (kind, cells)) in enumerate(columns.items())
    ]
    return _examples(rows, list(columns), len(next(iter(columns.values()))[1]), weights)


def matrix(X, names=None, weights=None):
    return _examples(X, names or [f"x{at}" for at in range(X.shape[1])], X.shape[0], weights)


def fit(examples, scale="auto", max_cells=MAX_CELLS):
    """The result is stored and loaded again, so that every test also covers storage."""
    examples = Examples.from_bundle(Bundle.from_bytes(examples.to_bundle().to_bytes()))
    stored = fit_preparation(examples, scale, max_cells).to_bundle().to_bytes()
    return load_preparation(Bundle.from_bytes(stored), max_cells)


def prepared(examples, scale="auto"):
    return dense(fit(examples, scale).transform(examples))


def messages(warnings):
    return {warning.code: warning.message for warning in warnings}


def mixed(seed, n=120):
    random = np.random.default_rng(seed)

    def gappy(cells):
        return [None if random.random() < 0.1 else cell for cell in cells]

    words = ["late", "parcel", "refund", "thanks", "broken", "fine"]
    towns = random.choice(["Oslo", "Lima", "Pune"], n - 3).tolist()
    return {
        "town": ("categorical", gappy([*towns, "Bern", "Cork", "Nice"])),
        "size": ("numeric", gappy(random.normal(50, 9, n).tolist())),
        "note": ("text", gappy(" ".join(random.choice(words, 4)) for _ in range(n))),
        "day": ("date", gappy(random.integers(18_000, 19_000, n).tolist())),
    }


def _column(spec, cells):
    if spec.kind in ("numeric", "date"):
        return NumberColumn(spec, np.array(cells, float))
    codes = {level: code for code, level in enumerate(dict.fromkeys(c for c in cells if c is not None))}
    return StringColumn(spec, np.array([codes.get(cell, -1) for cell in cells]), list(codes))


def _examples(rows, names, n, weights):
    weights = np.ones(n) if weights is None else np.array(weights, float)
    return Examples(rows, names, [0, 1], np.arange(n) % 2, weights, np.arange(n))
