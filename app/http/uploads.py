"""The form fields that every route with a file shares.

A route takes a subclass of `UploadForm` as its body, and `StrictRoute` reads it from multipart/form-data.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, InstanceOf, WithJsonSchema

from svmd.app.data.tables.table import DateOrder, DecimalMark, FileOptions, Format
from svmd.app.http.schemas import KeepCase, RequestBody

# curl -F cuts a value at a semicolon and trims white space, and a tab is hard to type.
DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
    "none": "\n",
}
MAX_SKIPPED_ROWS = 1_000_000_000
BINARY = {"type": "string", "format": "binary"}
EXAMPLE_FILE = "x0,x1,level\n" + "".join(
    f"{n / 4},{n // 3},{'low' if n < 6 else 'high'}\n" for n in range(12)
)

Delimiter = Annotated[str, AfterValidator(lambda text: DELIMITER_NAMES.get(text.lower(), text))]


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str | None  # supplied by the client, so never used as a path
    temporary: bool = True  # it is removed when the route returns. False for a user's own file

    def discard(self) -> None:
        """Frees the disk early, once the file has been read."""
        if self.temporary:
            self.path.unlink()


File = Annotated[InstanceOf[Upload], WithJsonSchema(BINARY)]


class UploadForm(RequestBody):
    file: File


class FileForm(UploadForm):
    file: File = Field(
        description="CSV or other delimited text, xlsx, Parquet, JSON Lines, ARFF or LIBSVM, plain or "
        "gzipped.",
        examples=[EXAMPLE_FILE],
    )
    format: Format | None = Field(default=None, description="Inferred from the content unless given.")
    delimiter: Delimiter | None = Field(
        default=None,
        description="One character, or comma, semicolon, tab, pipe, space (runs of spaces and tabs) or "
        "none (each line is one cell). With curl use the name, since -F cuts a value at a semicolon.",
    )
    encoding: str | None = Field(
        default=None, description="Of a text file. By default UTF-8 or UTF-16, or else cp1252."
    )
    decimal: DecimalMark | None = Field(default=None, description="The decimal mark.")
    header: bool | None = Field(default=None, description="Whether a row names the columns.")
    sheet: str | None = Field(
        default=None, description="A name, or a number from 1. By default the first with the columns."
    )
    date_order: DateOrder | None = Field(default=None, description="Settles dates such as 01/02/2024.")
    skip_rows: int | None = Field(
        default=None,
        ge=0,
        le=MAX_SKIPPED_ROWS,
        description="How many rows to drop after the header, such as a row of question texts. Empty rows "
        "count too. By default, further rows of a header are recognised and skipped; 0 keeps them as data.",
    )
    keep_case: KeepCase = None

    def file_options(self) -> FileOptions:
        return FileOptions(**{option.name: getattr(self, option.name) for option in fields(FileOptions)})
