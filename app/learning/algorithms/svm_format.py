"""The stored form of an SVM. Keys are listed here, so that a rename in the solver cannot change them."""

from typing import Any

from svmd.app.db.bundles import Bundle
from svmd.solver.certificate import Certificate
from svmd.solver.diagnostics.bounds.kernel_range import KernelRange
from svmd.solver.kernels.functions import make_kernel
from svmd.solver.matrices import Matrix
from svmd.solver.model import SvmFit, SvmModel
from svmd.solver.options import SvmOptions

KERNEL_FACTS = ("name", "gamma", "degree", "coef0")
MODEL_ARRAYS = (
    "centre",
    "support_vectors",
    "support_rows",
    "support_classes",
    "alphas",
    "intercepts",
    "weight_norms",
    "linear_weights",
)
OPTION_FACTS = ("C", "tol", "loss", "hard_margin")
CERTIFICATE_FACTS = (
    "weight_norm",
    "primal_objective",
    "dual_objective",
    "duality_gap",
    "kkt_violation",
    "converged",
    "stop_reason",
    "iterations",
)
ROW_ARRAYS = ("y", "weights", "margins")


def pack_model(model: SvmModel) -> Bundle:
    arrays = {name: array for name, array in _pick(model, MODEL_ARRAYS).items() if array is not None}
    facts = {"n_classes": model.n_classes, "is_sparse": model.is_sparse}
    return Bundle(facts | {"kernel": _pick(model.kernel, KERNEL_FACTS)}, arrays)


def unpack_model(bundle: Bundle) -> SvmModel:
    return _StoredModel(bundle)


class _StoredModel(SvmModel):
    """Looks up its support vectors only when they are used, since that may read them from the database."""

    _bundle: Bundle

    def __init__(self, bundle: Bundle) -> None:
        arrays = {name: bundle.arrays.get(name) for name in MODEL_ARRAYS if name != "support_vectors"}
        kernel, n_classes = make_kernel(**bundle.facts["kernel"]), bundle.facts["n_classes"]
        vars(self).update(arrays, kernel=kernel, n_classes=n_classes, _bundle=bundle)  # the class is frozen

    @property
    def support_vectors(self) -> Matrix:
        return self._bundle.arrays["support_vectors"]

    @property
    def is_sparse(self) -> bool:
        return bool(self._bundle.facts["is_sparse"])


def pack_fit(fit: SvmFit, kernel_range: KernelRange, gamma_from_rows: bool) -> Bundle:
    shared = pack_shared(fit.certificates, kernel_range, _pick(fit, (*ROW_ARRAYS, "winners")))
    facts = {"options": _pick(fit.options, OPTION_FACTS), **shared.facts}
    return Bundle(facts | {"gamma_from_rows": gamma_from_rows}, shared.arrays)


def pack_shared(certificates: list[Certificate], kernel_range: KernelRange, rows: dict[str, Any]) -> Bundle:
    """The diagnostics that an SVM shares with logistic regression."""
    facts = {"certificates": [_pick(certificate, CERTIFICATE_FACTS) for certificate in certificates]}
    return Bundle(facts, rows | {"kernel_least": kernel_range.least, "kernel_most": kernel_range.most})


def unpack_certificates(bundle: Bundle) -> list[Certificate]:
    return [Certificate(**certificate) for certificate in bundle.facts["certificates"]]


def unpack_kernel_range(bundle: Bundle) -> KernelRange:
    return KernelRange(bundle.arrays["kernel_least"], bundle.arrays["kernel_most"])


def unpack_fit(model: SvmModel, bundle: Bundle) -> SvmFit:
    return SvmFit(
        model=model,
        options=SvmOptions(model.kernel, **bundle.facts["options"]),
        certificates=unpack_certificates(bundle),
        find_winners=lambda: bundle.arrays["winners"],
        **{name: bundle.arrays[name] for name in ROW_ARRAYS},
    )


def _pick(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
