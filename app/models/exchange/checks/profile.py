"""Checks the profile of the training rows."""

import numpy as np
from pydantic import Field

from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.profile import CUTS, FEW_CUTS, MANY_SERIES, MAX_VALUE, PROFILE_ROWS, is_sparse
from svmd.app.models.exchange.checks.contents import BundleChecker, Layout, StrictSchema


class _Facts(StrictSchema):
    n_rows: int = Field(ge=1, le=PROFILE_ROWS)
    knows_gaps: bool


def check_profile(profile: BundleChecker, layout: Layout, preparation: Preparation) -> None:
    n_rows, encoding = profile.facts(_Facts).n_rows, preparation.encoding
    profile.require(n_rows <= (layout.model.n_rows or 0), "there are more rows than the model had")
    profile.integers("nonzero", (layout.width,), high=n_rows)
    n_features = min(layout.width, MANY_SERIES) if is_sparse(preparation) else encoding.starts[0]
    profile.ascending("features", n_features, below=encoding.starts[0])
    shape = n_features + 2 * len(encoding.words), CUTS if n_features <= MANY_SERIES else FEW_CUTS
    cuts = profile.floats("cuts", shape, -MAX_VALUE, MAX_VALUE)
    below, at_most = (profile.integers(name, shape, high=n_rows) for name in ("below", "at_most"))
    profile.require(all((np.diff(each) >= 0).all() for each in (cuts, below, at_most)), "a series falls")
    profile.require((below <= at_most).all(), "below exceeds at_most")
    profile.flags("rising", shape[0])
    for name in ("nonzero", "below", "at_most"):  # as training stores them
        profile.checked.arrays[name] = profile.checked.arrays[name].astype(np.int16)
