"""The options that give a text or a date more features: ngrams, analyzer and date_parts."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from svmd.app.data.columns.column import Analyzer, ColumnSpec
from svmd.app.errors import ProblemError

MAX_NGRAMS = 3
DEFAULT_NGRAMS: dict[Analyzer, int] = {"word": 1, "char": 3}  # single letters carry little information
NO_TEXT = "no feature is a column of free text. List one under text, or leave it out"
NO_DATE = (
    "no feature is a column of dates. Write them as text such as 2024-01-31T13:45, not as Unix times or "
    "day numbers, or leave it out"
)


@dataclass(frozen=True, kw_only=True)
class FeatureOptions:
    ngrams: int | None = None
    analyzer: Analyzer = "word"
    date_parts: bool = False

    def text_spec(self, spec: ColumnSpec) -> ColumnSpec:
        return replace(spec, analyzer=self.analyzer, ngrams=self.ngrams or DEFAULT_NGRAMS[self.analyzer])

    def refuse_unused(self, kinds: Collection[str], reason: str = "") -> None:
        """Raises if an option asks for more of a kind of column that is not among the features' `kinds`."""
        asked = [
            ("ngrams", (self.ngrams or 1) > 1, "text", NO_TEXT),
            ("analyzer", self.analyzer != "word", "text", NO_TEXT),
            ("date_parts", self.date_parts, "date", NO_DATE),
        ]
        for name, is_asked, kind, lack in asked:
            if is_asked and kind not in kinds:
                detail = f"{name} does not apply: {f'{reason}. Leave it out' if reason else lack}."
                raise ProblemError("option_does_not_apply", detail, field=name)


def used_options(specs: list[ColumnSpec]) -> dict[str, Any]:
    """The options as a model's parameters. One that had no column to apply to is None."""
    used: dict[str, Any] = {"ngrams": None, "analyzer": None, "date_parts": None}
    for spec in specs:
        if spec.kind == "text":
            used |= {"ngrams": spec.ngrams, "analyzer": spec.analyzer}
        elif spec.kind == "date":
            used["date_parts"] = spec.date_parts
    return used
