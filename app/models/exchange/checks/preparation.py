"""Checks a model's preparation."""

import re
from itertools import chain, pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from svmd.app.data.columns.column import Analyzer, Exactness, UsedKind
from svmd.app.data.features.date_parts import LEVEL_NAMES, DatePart
from svmd.app.data.features.feature_options import MAX_NGRAMS
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.numbers import ARRAYS, Scale
from svmd.app.data.features.one_hot import MAX_LEVELS, NO_INDICATOR
from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.features.tfidf import MAX_WORDS
from svmd.app.data.tables.bounds import check_columns
from svmd.app.data.tables.date_notation import MAX_PATTERN_LENGTH
from svmd.app.data.tables.table import DateOrder, DecimalMark
from svmd.app.models.exchange.checks.contents import BundleChecker, Count, StrictSchema
from svmd.app.models.exchange.errors import ByteBudget
from svmd.app.models.schemas import ModelSummary
from svmd.app.settings import Settings

FEATURE_NUMBER = re.compile("0|[1-9][0-9]{0,8}")
NAME_BYTES = 64  # the memory of a feature's name, apart from its text
MAX_IDF = 1000

_Levels = Annotated[list[Count], Field(max_length=24, fail_fast=True)]


class _Reading(StrictSchema):
    name: str
    kind: UsedKind
    position: Count
    decimal: DecimalMark | None
    date_order: DateOrder | None
    unit: str
    zero_or_one: bool
    na_is_category: bool
    table_width: Count | None
    target_position: Count | None
    length: Count | None = None
    exact: Exactness = "none"
    date_pattern: str | None = Field(default=None, max_length=MAX_PATTERN_LENGTH)
    order_declared: bool = False
    analyzer: Analyzer = "word"
    ngrams: int = Field(default=1, ge=1, le=MAX_NGRAMS)
    date_parts: bool = False


class _Indicators(StrictSchema):
    name: str
    levels: list[str] = Field(max_length=MAX_LEVELS, fail_fast=True)
    rare: list[str] = Field(fail_fast=True)
    gap_is_category: bool
    gap_place: int
    keep_case: bool = False


class _Table(StrictSchema):
    kind: Literal["table"]
    scale: Scale
    readings: list[_Reading] = Field(min_length=1, fail_fast=True)
    indicators: list[_Indicators] = Field(fail_fast=True)
    vocabularies: dict[str, Annotated[list[str], Field(max_length=MAX_WORDS, fail_fast=True)]]
    date_parts: dict[str, dict[DatePart, _Levels]] = Field(default_factory=dict)


class _Matrix(StrictSchema):
    kind: Literal["matrix", "libsvm"]
    scale: Scale
    features: list[str] = Field(min_length=1, fail_fast=True)


class _Imported(StrictSchema):
    kind: Literal["imported"]
    scale: Scale
    features: list[str] = Field(min_length=1, fail_fast=True)
    sparse: bool
    keeps_rest: bool


class _Estimator(StrictSchema):
    kind: Literal["estimator"]
    scale: Scale
    features: list[str] = Field(min_length=1, fail_fast=True)
    sparse: bool
    knows_range: bool


def check_preparation(
    part: BundleChecker, model: ModelSummary, settings: Settings
) -> tuple[Preparation, bool]:
    """Returns the preparation, and whether its prepared rows are sparse."""
    facts = _facts(part)
    if isinstance(facts, _Table):
        columns, sparse = [reading.name for reading in facts.readings], False
        width = sum(each.length or each.kind in ("numeric", "date") for each in facts.readings)
        _check_table(part, facts, settings)
        _check_date_parts(part, facts)
    else:
        columns, width = facts.features, len(facts.features)
        sparse = facts.sparse if isinstance(facts, _Imported | _Estimator) else facts.kind == "libsvm"
        part.require(model.columns is None, "a matrix has the columns of a table")
        if facts.kind in ("libsvm", "imported"):
            _check_numbered(part, columns)
    if isinstance(facts, _Imported):
        part.flags("dropped", width)
        part.require(model.parameters.kernel == "rbf" or not facts.keeps_rest, "keeps_rest needs rbf")
        part.require(not model.parameters.landmarks, "a LIBSVM model has no landmarks")
    if isinstance(facts, _Estimator) and "limits" in part:
        lowest, highest = part.finite("limits", (2, width))
        part.require(not sparse and (lowest <= highest).all(), "the limits are impossible")
    has_rows = not isinstance(facts, _Imported | _Estimator)
    part.require(has_rows == (model.n_rows is not None), "its kind does not suit n_rows")
    part.require(len(set(columns)) == len(columns), "two columns have one name")
    part.require((columns, facts.scale) == (model.features, model.parameters.scale), "the summary differs")
    _check_options(part, facts.readings if isinstance(facts, _Table) else [], model)
    _check_scaling(part, width, facts.scale, sparse)
    preparation = load_preparation(part.checked, settings.max_prepared_cells)
    part.require(preparation.encoding.starts[-1], "there are no features")
    return preparation, sparse or preparation.encoding.sparse


def _facts(part: BundleChecker) -> _Table | _Imported | _Estimator | _Matrix:
    if "readings" in part:
        return part.facts(_Table)
    if "knows_range" in part:
        return part.facts(_Estimator)
    return part.facts(_Imported) if "dropped" in part else part.facts(_Matrix)


def _check_numbered(part: BundleChecker, names: list[str]) -> None:
    part.require(all(map(FEATURE_NUMBER.fullmatch, names)), "a feature's name is not its number")
    part.require(all(a < b for a, b in pairwise(map(int, names))), "the features do not ascend")


def _check_scaling(part: BundleChecker, width: int, scale: Scale, sparse: bool) -> None:
    fill, shift, spread, low, high = (part.finite(name, (width,)) for name in ARRAYS)
    part.require((spread > 0).all() and (low <= high).all(), "a spread or a range is not positive")
    part.require(not (shift.any() and (sparse or scale == "none")), "features are shifted that cannot be")
    part.require(scale != "none" or (spread == 1).all(), "features are scaled with scale=none")
    with np.errstate(over="ignore"):
        part.require(np.isfinite((np.array([fill, low, high]) - shift) / spread).all(), "scaling overflows")


def _check_options(part: BundleChecker, readings: list[_Reading], model: ModelSummary) -> None:
    """The summary's options hold for every column of their kind. A summary of 0.1.0 gives none."""
    for name, kind in (("analyzer", "text"), ("ngrams", "text"), ("date_parts", "date")):
        stated, default = getattr(model.parameters, name), _Reading.model_fields[name].default
        used = {getattr(reading, name) for reading in readings if reading.kind == kind}
        part.require(
            used <= {default} if stated is None else used == {stated}, f"the summary's {name} differs"
        )
        others = {getattr(reading, name) for reading in readings if reading.kind != kind}
        part.require(others <= {default}, f"a column that is not of kind {kind} has {name}")


def _check_date_parts(part: BundleChecker, table: _Table) -> None:
    wanted = [reading.name for reading in table.readings if reading.date_parts]
    part.require(list(table.date_parts) == wanted, "the date columns and their parts differ")
    for parts in table.date_parts.values():
        for name, levels in parts.items():
            is_sound = levels and all(a < b for a, b in pairwise([*levels, len(LEVEL_NAMES[name])]))
            part.require(is_sound, f"the levels of a date's {name} are impossible")


def _check_table(part: BundleChecker, table: _Table, settings: Settings) -> None:
    readings, first = table.readings, table.readings[0]
    for reading in readings:
        suits = bool(reading.length) if reading.kind == "vector" else reading.length is None
        part.require(suits, "a column's length does not suit its kind")
    check_columns(sum(reading.length or 1 for reading in readings), settings)
    taken = [reading.position for reading in readings] + [first.target_position]
    positions = [position for position in taken if position is not None]
    inside = max(positions) < (first.table_width or len(readings))
    part.require(inside and len(set(positions)) == len(positions), "the columns' positions are impossible")

    encoded = {"categorical": [each.name for each in table.indicators], "text": list(table.vocabularies)}
    for kind, names in encoded.items():
        wanted = [reading.name for reading in readings if reading.kind == kind]
        part.require(names == wanted, f"the {kind} columns and their encodings differ")
    exact = {reading.name: reading.exact for reading in readings}
    for each in table.indicators:
        part.require(each.keep_case == (exact[each.name] == "all"), "a column is read with two rules of case")
        last = len(each.levels) + bool(each.rare)
        places = [last] if each.gap_is_category else range(NO_INDICATOR, len(each.levels))
        part.require(each.gap_place in places, "a gap has no indicator")
    for at, words in enumerate(table.vocabularies.values()):
        part.require(len(set(words)) == len(words), "a word is repeated")
        part.floats(f"idf{at}", (len(words),), 1 / MAX_IDF, MAX_IDF)

    # Each feature's name contains its column's name, so a long one multiplies in memory.
    values = {each.name: each.levels for each in table.indicators} | table.vocabularies
    values |= {name: [*chain(*LEVEL_NAMES.values())] for name in table.date_parts}
    sizes = ((len(name) + NAME_BYTES) * len(own) for name, own in values.items())
    components = ((len(each.name) + NAME_BYTES) * (each.length or 0) for each in readings)
    ByteBudget(settings.max_expanded_bytes).reserve(sum(sizes) + sum(components))
