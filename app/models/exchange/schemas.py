"""A request to import a model."""

from typing import Annotated

from pydantic import Field, WithJsonSchema

from svmd.app.data.features.libsvm import MAX_CONTIGUOUS_FEATURES
from svmd.app.http.uploads import BINARY, File, UploadForm
from svmd.app.models.schemas import NAME_PATTERN

EXAMPLE_MODEL = """svm_type c_svc
kernel_type linear
nr_class 2
total_sv 2
rho 3
label 1 0
nr_sv 1 1
SV
1 1:2 2:2
-1 1:1 2:1
"""


class ImportModelRequest(UploadForm):
    file: File = Field(
        description="What export gave as svmd, or a LIBSVM model file, plain or gzipped.",
        examples=[EXAMPLE_MODEL],
    )
    name: str | None = Field(
        default=None, pattern=f"^{NAME_PATTERN}$", description="The model becomes this name's next version."
    )
    range_file: Annotated[str, WithJsonSchema(BINARY)] | None = Field(
        default=None, description="For a LIBSVM model, what svm-scale -s wrote. Rows are then sent unscaled."
    )
    n_features: int | None = Field(
        default=None,
        ge=1,
        le=MAX_CONTIGUOUS_FEATURES,
        description="For a LIBSVM model, the width of a row. By default the highest index in its files, "
        "which omit trailing features that are 0 in every support vector.",
    )
