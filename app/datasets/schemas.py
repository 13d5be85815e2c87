"""Requests that store a dataset, and what the API shows of one."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.data.columns.schemas import ColumnSummary
from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice
from svmd.app.http.schemas import KeepCase, Records, RequestBody, Rows
from svmd.app.http.uploads import FileForm

MAX_NAME_LENGTH = 255
CONTROL_CHARACTERS = r"\x00-\x1f"  # Postgres stores no NUL

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=f"^[^{CONTROL_CHARACTERS}]*$")]


class DatasetRequest(RequestBody):
    """One of `records`, `X` with its labels `y`, and `feedback`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "fruit",
                    "records": [
                        {"grams": 150, "skin": "smooth", "fruit": "apple"},
                        {"grams": 170, "skin": "smooth", "fruit": "apple"},
                        {"grams": 130, "skin": "rough", "fruit": "orange"},
                        {"grams": 145, "skin": "rough", "fruit": "orange"},
                    ],
                }
            ]
        }
    )

    name: Name | None = Field(default=None, description="For people to read. It need not be unique.")
    records: Records | None = Field(
        default=None, description="An object for each row, with column names as keys."
    )
    X: Rows | None = Field(default=None, description="Rows of finite numbers.")
    y: list[Label] | None = Field(default=None, description="A label for each row of X. It becomes column y.")
    feature_names: Annotated[list[str], Field(fail_fast=True)] | None = Field(
        default=None, description="Names for the columns of X, in place of x0, x1, …"
    )
    feedback: str | None = Field(
        default=None,
        description="A model whose labelled logged rows to store. A bare name covers all its versions, and "
        "gives each id once. The dataset has the columns of the training table, with gaps in those that were "
        "not sent, and the labels as the target, or as `y` if the model has none.",
    )
    keep_case: KeepCase = None


class DatasetFileRequest(FileForm):
    """A file, and how to read it. Every route that takes a file follows these rules.

    - In xlsx, a formula gives the value that was saved with it, and an error is a gap. A cell merged
      downwards fills its rows. A sheet must be read within two minutes, and within
      `SVMD_MAX_EXPANDED_BYTES` of memory.
    - In Parquet, times are read in UTC and durations in seconds. A dictionary holds categories.
    - A type that ARFF or Parquet declares outranks the look of the cells: numbers are not dates, and whole
      numbers in strings are codes. Strings that hold dates or varied fractions are still read as such, and
      row numbers are still dropped.
    - JSON may be an object on each line, an array of objects, or pandas' `columns`, `index` or `split`
      layout. A key that a row lacks is a gap.
    - ARFF may be dense or sparse, but not relational. A nominal attribute is a category even if its values
      are numbers. A date follows its attribute's pattern, and a row's `{2}` is its weight in training.
    - A LIBSVM file needs no target and stays sparse. Features keep their numbers, so any two files line up.
      If its labels are words, send `format=libsvm`.
    """

    name: Name | None = Field(default=None, description="The file's name unless given.")


class Preview(BaseModel):
    """The top left corner of a dataset."""

    columns: list[str]
    rows: list[list[str | None]] = Field(description="Cells as text, cut short if long; null where empty.")


class DatasetSummary(BaseModel):
    n_rows: int
    n_columns: int = Field(description="Of a LIBSVM file: the label, and the features that are not all 0.")
    sparse: bool = Field(description="Whether it is a LIBSVM file, which needs no target.")
    columns: list[ColumnSummary] = Field(description="All of them, or of a LIBSVM file the first 1,000.")
    warnings: list[Notice]


class Dataset(DatasetSummary):
    id: str
    name: str | None
    created_at: datetime
    preview: Preview | None = Field(default=None, description="Null in a list and after a deletion.")
