"""The record of a request that a model and a job keep."""

from typing import Any

from pydantic import BaseModel

ROW_FIELDS = {"X", "y", "feature_names", "sample_weight", "groups", "records", "file"}
# These are not recorded, so that the record can be posted with other rows, or to another server.
NOT_OPTIONS = ROW_FIELDS | {"dataset_id", "dataset_ids", "name", "like"}


def options_of(request: BaseModel) -> dict[str, Any]:
    """Call it once the rows are read: only then are a form's lists of columns split at their commas."""
    return request.model_dump(exclude=NOT_OPTIONS, exclude_none=True)
