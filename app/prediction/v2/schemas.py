"""The JSON of a request to infer. Clients add fields and parameters of their own, which are ignored."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.errors import ProblemError
from svmd.app.http.parsing import InvalidBodyError, validate_json

MAX_TENSORS = 100_000

Count = Annotated[int, Field(ge=0, lt=1 << 63)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)


class Parameters(_Part):
    """Those of Triton's extensions, whether on the request, an input or an output."""

    binary_data_size: Count | None = None
    binary_data: bool | None = None
    binary_data_output: bool | None = None
    classification: Count | None = None
    shared_memory_region: str | None = None


class Input(_Part):
    name: str
    shape: list[Count] = Field(fail_fast=True, max_length=2)
    datatype: str
    parameters: Parameters | None = None
    data: list[Any] | None = None


class RequestedOutput(_Part):
    name: str
    parameters: Parameters | None = None


class Inference(_Part):
    id: str | None = None
    parameters: Parameters | None = None
    inputs: list[Input] = Field(fail_fast=True, min_length=1, max_length=MAX_TENSORS)
    outputs: Annotated[list[RequestedOutput], Field(fail_fast=True, max_length=MAX_TENSORS)] | None = None


def parse_inference(text: bytes) -> Inference:
    try:
        inference = validate_json(Inference, text)
    except InvalidBodyError as failure:
        error = failure.errors[0]
        if error["type"] == "json_invalid":
            detail = f"{error['msg']}. Binary tensors need the header Inference-Header-Content-Length."
            raise ProblemError("invalid_json", detail) from None
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
        code = "missing_field" if error["type"] == "missing" else "invalid_value"
        raise ProblemError(code, f"{place[1:] or 'The body'}: {error['msg']}.") from None
    parts: Iterable[Input | RequestedOutput] = chain(inference.inputs, inference.outputs or ())
    for part in parts:
        if part.parameters and (part.parameters.classification or part.parameters.shared_memory_region):
            detail = (
                "svmd has neither the classification extension nor shared memory. "
                "Send tensors in the body, and read labels from the output 'predictions'."
            )
            raise ProblemError("option_does_not_apply", detail)
    return inference
