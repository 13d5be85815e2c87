"""The fields that give labelled rows. A request inherits `JsonSource` or `FileSource`."""

from typing import Annotated

from pydantic import Field

from svmd.app.data.columns.column import Analyzer
from svmd.app.data.features.feature_options import MAX_NGRAMS
from svmd.app.data.tables.labels import Label
from svmd.app.http.schemas import KeepCase, Names, Records, RequestBody, Rows
from svmd.app.http.uploads import FileForm

MAX_DATASETS = 100

Weight = Annotated[float, Field(ge=0)]


class JsonSource(RequestBody):
    X: Rows | None = Field(
        default=None, description="A list of rows, each with a finite number for every feature."
    )
    y: list[Label] | None = Field(
        default=None,
        description="A target for each row of X: all numbers, or for classes all strings or all booleans.",
    )
    feature_names: Names | None = Field(default=None, description="A name for each column of X.")
    sample_weight: Annotated[list[Weight], Field(fail_fast=True)] | None = Field(
        default=None, description="Multiplies C, for each row of X."
    )
    records: Records | None = Field(default=None, description="Rows as objects, in place of X and y.")
    dataset_id: str | None = Field(default=None, description="A stored dataset, in place of X and y.")
    dataset_ids: Annotated[Names, Field(max_length=MAX_DATASETS)] | None = Field(
        default=None,
        description="Several datasets, read as one table whose rows are numbered on from one to the next. "
        "Columns are matched by name, and each dataset keeps its own decimal mark and date order. One may "
        "lack a column that the model does not use.",
    )
    target: str | None = Field(
        default=None, description="The column of the records or the dataset that holds the labels."
    )
    keep_case: KeepCase = None

    @property
    def datasets(self) -> list[str]:
        return self.dataset_ids or ([] if self.dataset_id is None else [self.dataset_id])

    @property
    def rows_field(self) -> str:
        """The field that gives the rows."""
        given = (name for name in ("X", "records", "dataset_ids") if getattr(self, name) is not None)
        return next(given, "dataset_id")


class GroupedJsonSource(JsonSource):
    groups: list[Label] | None = Field(
        default=None,
        description="A string or a number for each row of X. The rows of one group stay in one fold.",
    )


class FileSource(FileForm):
    target: str | None = Field(
        default=None,
        description="The column that holds the labels. A LIBSVM file needs none.",
        examples=["level"],
    )


class ColumnOptions(RequestBody):
    """Overrides what would be inferred of a table's columns, and names those that folds must respect."""

    ignore: Names | None = Field(default=None, description="Columns to leave out.")
    categorical: Names | None = Field(default=None, description="Columns to read as categories.")
    numeric: Names | None = Field(default=None, description="Columns to read as numbers.")
    text: Names | None = Field(default=None, description="Columns to read as free text.")
    ngrams: int | None = Field(
        default=None,
        ge=1,
        le=MAX_NGRAMS,
        description="For text columns: count every run of up to this many words, such as 'not good', or of "
        "characters. Unless given, 1 for words and 3 for characters. A column keeps its 50,000 commonest.",
    )
    analyzer: Analyzer = Field(
        default="word",
        description="For text columns: count words, or characters. char suits misspelt text, names, codes "
        "and languages without spaces.",
    )
    date_parts: bool = Field(
        default=False,
        description="A date also gives an indicator for each weekday, month and hour, where they vary in "
        "training. It is then read by the clock as written, whatever its UTC offset; a Parquet timestamp, by "
        "the clock of its column's time zone. A gap sets no indicator.",
    )
    weight_column: str | None = Field(default=None, description="The column that multiplies C, row by row.")
    group_column: str | None = Field(
        default=None,
        description="Rows with the same value in this column stay in one fold. It is not a feature.",
    )
    time_column: str | None = Field(
        default=None,
        description="A column of dates or numbers: each fold is scored by a model of earlier rows only. "
        "It stays a feature unless it is ignored.",
    )
    time_gap: int = Field(
        default=0,
        ge=0,
        lt=1 << 31,
        description="With time_column: a fold's model leaves out this many rows before the fold.",
    )
    fold_column: str | None = Field(
        default=None, description="Each value of this column is one fold. It is not a feature."
    )
    features: Names | None = Field(
        default=None,
        description="The only columns to learn from. They keep the table's order. One that looks like an "
        "identifier is used, with a warning, and a constant is still dropped. A time_column need not be "
        "listed; the target and the columns of weights, groups and folds must not be.",
    )
