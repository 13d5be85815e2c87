"""Tables whose rows depend on each other, and tables that only look as if they did. The target is y."""

import numpy as np


def table(X, y, **columns):
    """As CSV."""
    columns |= {f"x{at}": values.round(4) for at, values in enumerate(X.T)} | {"y": y}
    rows = zip(*columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows])


def days(n):
    return np.datetime64("2022-01-01") + np.arange(n)


def scans(seed, subjects=30, each=8, width=10, noise=0.3):
    """A subject's scans are alike, and say nothing of its label. Gives X, y and the subjects."""
    random = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), each)
    X = random.normal(size=(subjects, width))[subject] + noise * random.normal(size=(len(subject), width))
    return X, random.permutation(np.arange(subjects) % 2)[subject], subject


def walks(seed, n=700, width=5):
    """Random walks, and one more for a target that has nothing to do with them."""
    steps = np.random.default_rng(seed).normal(size=(n, width + 1)).cumsum(axis=0)
    return steps[:, 1:], steps[:, 0] - np.median(steps[:, 0])


def independent(seed, n=400, width=5):
    """Correlated features, and a target that follows from them."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, width)) + random.normal(size=(n, 1))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + 0.5 * random.normal(size=n)
