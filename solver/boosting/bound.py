"""The margin bound for a weighted vote (Schapire et al., 1998), as in Mohri, Rostamizadeh and Talwalkar."""

import math

from svmd.solver.diagnostics.bounds.bound import Bound, make_bound, not_applicable
from svmd.solver.diagnostics.bounds.margin import INDEPENDENT
from svmd.solver.diagnostics.margins import margin_loss
from svmd.solver.matrices import Floats


def ensemble_margin_bound(
    sorted_margins: Floats, votes: float, depth: int, n_features: int, rho: float, delta: float
) -> Bound:
    """L_ρ + (2A/ρ)·√(2 ln Π/m) + √(ln(1/δ)/(2m)), where A is the sum of the votes.

    Trees with L leaves label m rows in at most Π = 2^L·(m·features)^(L−1) ways, and Massart's lemma turns
    that into their Rademacher complexity. The number of rounds does not appear.
    """
    if not votes:
        return not_applicable("margin", "estimate", "f is 0 everywhere, so no row has a margin.")
    m, leaves = len(sorted_margins), 2**depth
    log_labellings = leaves * math.log(2) + (leaves - 1) * math.log(m * n_features)
    parts = {
        "margin_loss": margin_loss(sorted_margins, rho),
        "complexity": 2 * votes / rho * math.sqrt(2 * log_labellings / m),
        "confidence": math.sqrt(-math.log(delta) / (2 * m)),
    }
    terms = parts | {"n_rows": m, "votes": votes, "depth": depth, "rho": rho, "delta": delta}
    caveat = "It is a theorem only if ρ over the sum of the votes was fixed before the rows were seen."
    return make_bound("margin", "estimate", sum(parts.values()), terms, [caveat, INDEPENDENT])
