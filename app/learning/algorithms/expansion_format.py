"""The stored form of an SVM that is not one against one: regression, one class, or one against the rest.

A regression model is stored in its target's own units, even if it was fitted to the standardised target.
"""

from typing import Any

from numpy.typing import NDArray

from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms import svm_format
from svmd.solver.model import ExpansionFit, ExpansionModel
from svmd.solver.options import SvmOptions

FORM = {"form": "expansion"}
HALF_WIDTH = "half_width"  # a key of the predictor's facts: an interval is f ± this
MODEL_ARRAYS = (
    "centre",
    "support_vectors",
    "support_rows",
    "betas",
    "intercepts",
    "weight_norms",
    "linear_weights",
)
OPTION_FACTS = (*svm_format.OPTION_FACTS, "epsilon", "nu", "landmarks")
ROW_ARRAYS = ("weights", "values")


def is_expansion(predictor: Bundle) -> bool:
    return FORM.items() <= predictor.facts.items()


def pack_model(model: ExpansionModel) -> Bundle:
    return svm_format.pack_kernel_model(model, MODEL_ARRAYS, FORM)


def unpack_model(bundle: Bundle) -> ExpansionModel:
    return _StoredModel(bundle, MODEL_ARRAYS)


class _StoredModel(svm_format.StoredVectors, ExpansionModel):
    pass


def pack_fit(fit: ExpansionFit, y: NDArray[Any]) -> Bundle:
    options = {"options": svm_format.fields_of(fit.options, OPTION_FACTS)}
    arrays = {"y": y} | svm_format.given_fields(fit, (*ROW_ARRAYS, "row_betas"))
    return Bundle(options | svm_format.pack_certificates(fit.certificates), arrays)


def unpack_fit(model: ExpansionModel, bundle: Bundle) -> ExpansionFit:
    return ExpansionFit(
        model=model,
        options=SvmOptions(model.kernel, **bundle.facts["options"]),
        certificates=svm_format.unpack_certificates(bundle),
        row_betas=bundle.arrays.get("row_betas"),
        **{name: bundle.arrays[name] for name in ROW_ARRAYS},
    )


def extend(bundle: Bundle, facts: dict[str, Any] | None = None, **arrays: Any) -> Bundle:
    return Bundle(bundle.facts | (facts or {}), bundle.arrays | arrays)
