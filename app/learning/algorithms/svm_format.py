"""The stored form of an SVM. Keys are listed here, so that a rename in the solver cannot change them."""

from typing import Any

from svmd.app.db.bundles import Bundle
from svmd.solver.certificate import Certificate
from svmd.solver.diagnostics.bounds.kernel_range import KernelRange
from svmd.solver.kernels.functions import make_kernel
from svmd.solver.matrices import Matrix
from svmd.solver.model import KernelModel, SvmFit, SvmModel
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
    return pack_kernel_model(model, MODEL_ARRAYS, {"n_classes": model.n_classes})


def pack_kernel_model(model: KernelModel, names: tuple[str, ...], facts: dict[str, Any]) -> Bundle:
    shared = {"is_sparse": model.is_sparse, "kernel": fields_of(model.kernel, KERNEL_FACTS)}
    return Bundle(facts | shared, given_fields(model, names))


def unpack_model(bundle: Bundle) -> SvmModel:
    return _StoredModel(bundle, MODEL_ARRAYS, n_classes=bundle.facts["n_classes"])


class StoredVectors:
    """Looks up a model's support vectors only when they are used, since that may read the database."""

    _bundle: Bundle

    def __init__(self, bundle: Bundle, names: tuple[str, ...], **facts: Any) -> None:
        arrays = {name: bundle.arrays.get(name) for name in names if name != "support_vectors"}
        kernel = make_kernel(**bundle.facts["kernel"])
        vars(self).update(arrays, **facts, kernel=kernel, _bundle=bundle)  # a model's class is frozen

    @property
    def support_vectors(self) -> Matrix:
        return self._bundle.arrays["support_vectors"]

    @property
    def is_sparse(self) -> bool:
        return bool(self._bundle.facts["is_sparse"])


class _StoredModel(StoredVectors, SvmModel):
    pass


def pack_fit(fit: SvmFit, kernel_range: KernelRange, gamma_from_rows: bool) -> Bundle:
    shared = pack_shared(fit.certificates, kernel_range, fields_of(fit, (*ROW_ARRAYS, "winners")))
    options = fields_of(fit.options, OPTION_FACTS) | given_fields(fit.options, ("nu", "landmarks"))
    arrays = shared.arrays | given_fields(fit, ("nu_costs", "row_alphas"))
    return Bundle({"options": options, **shared.facts, "gamma_from_rows": gamma_from_rows}, arrays)


def pack_shared(certificates: list[Certificate], kernel_range: KernelRange, rows: dict[str, Any]) -> Bundle:
    """The diagnostics that an SVM shares with logistic regression."""
    return Bundle(pack_certificates(certificates), rows | pack_kernel_range(kernel_range))


def pack_certificates(certificates: list[Certificate]) -> dict[str, Any]:
    packed = [
        fields_of(each, CERTIFICATE_FACTS) | given_fields(each, ("landmarks",)) for each in certificates
    ]
    return {"certificates": packed}


def pack_kernel_range(kernel_range: KernelRange) -> dict[str, Any]:
    return {"kernel_least": kernel_range.least, "kernel_most": kernel_range.most}


def unpack_certificates(bundle: Bundle) -> list[Certificate]:
    return [Certificate(**certificate) for certificate in bundle.facts["certificates"]]


def unpack_kernel_range(bundle: Bundle) -> KernelRange:
    return KernelRange(bundle.arrays["kernel_least"], bundle.arrays["kernel_most"])


def unpack_fit(model: SvmModel, bundle: Bundle) -> SvmFit:
    return SvmFit(
        model=model,
        options=SvmOptions(model.kernel, **bundle.facts["options"]),
        certificates=unpack_certificates(bundle),
        nu_costs=bundle.arrays.get("nu_costs"),
        row_alphas=bundle.arrays.get("row_alphas"),
        find_winners=lambda: bundle.arrays["winners"],
        **{name: bundle.arrays[name] for name in ROW_ARRAYS},
    )


def fields_of(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def given_fields(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    """Those that are not None. A model that lacks what format 2 added must not store its keys."""
    return {name: value for name, value in fields_of(record, names).items() if value is not None}
