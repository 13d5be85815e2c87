"""Fills a request's options from the model that `like` names, and drops those that no longer apply.

The request is changed in place, so the job and the new model record the options that were used.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import fields
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from svmd.app.data.columns.lookup import find_column, find_columns
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.fold_keys import OPTIONS as SCHEME_OPTIONS
from svmd.app.data.features.preparation import resolve_scale
from svmd.app.data.tables.table import FileOptions, SparseTable, Table
from svmd.app.datasets.json_table import Y_COLUMN
from svmd.app.datasets.sources.rows import LISTS, LabelledMatrix, Rows, column_use
from svmd.app.datasets.sources.several import ColumnUse
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.app.http.validation import invalid_body
from svmd.app.learning.algorithms.interface import TUNABLE
from svmd.app.learning.decisions.rules import RULES
from svmd.app.models.schemas import Model
from svmd.app.training.recipe import recipe_of
from svmd.app.training.schemas import TrainFileRequest, TrainOptions, TrainRequest

Request: TypeAlias = TrainRequest | TrainFileRequest
Result = TypeVar("Result")

FILE_OPTIONS = frozenset(option.name for option in fields(FileOptions)) - {"keep_case"}
SCHEMES = tuple(SCHEME_OPTIONS.values())
ROLES = ("target", "weight_column", "group_column", "fold_column")  # such a column is no feature
KINDS = ("categorical", "numeric", "text")
# If the new rows do not suit one of these, the request fails. Dropping it would change the features, or make
# the scores too good.
BINDING = ("weight_column", *SCHEMES, "features", "categorical", "text")
# An option that is given displaces these inherited ones.
DISPLACES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(RULES, tuple(RULES)),
    **dict.fromkeys(("groups", *SCHEMES), SCHEMES),
    **dict.fromkeys(TUNABLE, ("tune",)),
    "fold_column": (*SCHEMES, "folds"),
}
# Inherited options that can cause a given one to be refused. It is then tried again without the first.
BLOCKERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("C", "C_grid", "loss", "landmarks"), ("hard_margin", "nu")),
    **dict.fromkeys(("epsilon", "epsilon_grid"), ("nu",)),
    **dict.fromkeys(("class_weight", "sample_weight", "weight_column"), ("hard_margin",)),
    "nu": ("hard_margin", "multiclass"),
}
GENERATED_SHARE = 0.75  # a request that spells out more than this share of the defaults was generated


class Inheritance:
    """Without a parent, it changes nothing."""

    def __init__(self, request: Request, parent: Model | None) -> None:
        self._request, self._parent = request, parent
        self._defaults = {name: field.default for name, field in type(request).model_fields.items()}
        self._given: set[str] = set()
        self._inherited: set[str] = set()  # the options whose value is the parent's, and is not the default
        self._dropped: list[str] = []
        self._notices: list[Notice] = []
        if parent:
            self._inherit(parent)

    def attempt(self, step: Callable[[], Result], binding: Collection[str] = ()) -> Result:
        """Repeats the step without each inherited option that it refuses, unless that is binding."""
        while True:
            try:
                return step()
            except ProblemError as error:
                field = error.problem.field or ""
                suspects = [field, *BLOCKERS.get(field, ())]
                dropped = [name for name in suspects if name in self._inherited and name not in binding]
                if error.problem.code != "option_does_not_apply" or not dropped:
                    self._explain(error)
                    raise
                self._drop(dropped[:1])

    def column_use(self) -> ColumnUse:
        """A dataset may lack any column that neither the parent nor the request uses."""
        use = column_use(self._request, self._request)
        if self._parent is None or self._request.features:
            return use
        ignored = set(find_columns(use.ignored, self._parent.features).values())
        kept = [name for name in self._parent.features if name not in ignored]
        return ColumnUse([*use.needed, *kept], use.ignored)

    def fit_to(self, rows: Rows) -> Collection[str]:
        """Adapts the inherited column options to the rows. Returns the ignored columns that they may lack."""
        request, parent = self._request, self._parent
        if parent is None:
            return ()
        if isinstance(rows, LabelledMatrix | SparseTable):
            self._drop(("target", "keep_case", "ignore", "numeric"), quietly=True)
            if isinstance(rows, LabelledMatrix) and isinstance(request, TrainRequest):
                is_alike = request.feature_names is None and len(parent.features) == len(rows.feature_names)
                if is_alike:
                    rows.feature_names[:] = parent.features
            return ()
        if parent.columns is None:
            self._read_as_matrix(parent, rows)
        self._release_reassigned_columns()
        own = [] if "ignore" in self._inherited else request.ignore or []
        former = parent.target  # if it is no longer the target, it must not become a feature
        if former and not request.features and not find_column(former, self._named(*ROLES, *LISTS)):
            request.ignore = [*(request.ignore or ()), former]
        return set(request.ignore or ()).difference(own)

    def keep_scale(self, examples: Examples) -> None:
        """Keeps the parent's scale, to which its C and gamma belong, where auto would now choose another.

        auto scales a table and not X, so that happens when the rows come in the other form.
        """
        if (parent := self._parent) is None or "scale" in self._given or self._request.scale != "auto":
            return
        was_table, is_table = parent.columns is not None, resolve_scale(examples, "auto") != "none"
        if parent.parameters.scale and was_table != is_table:
            self._request.scale = TrainOptions.model_validate({"scale": parent.parameters.scale}).scale

    def warnings(self, examples: Examples) -> list[Notice]:
        if (parent := self._parent) is None:
            return []
        notices = list(self._notices)
        if self._dropped:
            message = (
                f"Not inherited from {parent.title}: {listing(self._dropped)}. An option is left out if the "
                "request replaces it, or if it does not apply to the other options or the rows."
            )
            notices.append(Notice(code="option_dropped", message=message))
        if parent.scores and parent.scores.scheme == "grouped" and not examples.fold_keys:
            message = f"The folds of {parent.title} kept groups together, and these rows have none."
            notices.append(Notice(code="option_dropped", message=f"{message} Their scores may be too good."))
        changes = [
            f"{verb} {listing([quote(name) for name in absent])}"
            for verb, names, others in (
                ("adds", examples.features, parent.features),
                ("lacks", parent.features, examples.features),
            )
            if (absent := [name for name, found in find_columns(names, others).items() if found is None])
        ]
        if changes and isinstance(examples.rows, list):
            message = f"Compared with the columns of {parent.title}, this one {' and '.join(changes)}."
            notices.append(Notice(code="columns_changed", message=message))
        return notices

    def _inherit(self, parent: Model) -> None:
        request, (recipe, self._notices) = self._request, recipe_of(parent)
        self._given = self._find_given(recipe)
        self._dropped += [name for name in recipe if name not in {*self._defaults, *FILE_OPTIONS}]
        # The format is inferred afresh, since a client may have chosen the parent's.
        recipe = {
            name: value for name, value in recipe.items() if name in self._defaults and name != "format"
        }
        if parent.name:
            recipe["name"] = parent.name
        values = {
            name: value
            for name, value in recipe.items()
            if name not in self._given and value not in (self._defaults[name], [])
        }
        self._inherited = set(values)
        for name, value in self._validated(values):
            if name in values:
                setattr(request, name, value)
        for name in self._given:
            if getattr(request, name) not in (None, []):
                self._drop(DISPLACES.get(name, ()))
        if request.task != parent.task:  # nu has another meaning in each task
            self._drop(("nu", "metric"))
        if "name" in self._inherited:
            message = (
                f"It took the name {quote(parent.name or '')}, so that name alone now means this version. "
                "No alias has moved."
            )
            self._notices.append(Notice(code="name_inherited", message=message))

    def _find_given(self, recipe: dict[str, Any]) -> set[str]:
        """The options that override the parent's. A default counts, unless a generated client sent it."""
        request, defaults = self._request, self._defaults
        sent = request.model_fields_set
        with_default = [name for name in TrainOptions.model_fields if defaults[name] is not None]
        if len(sent.intersection(with_default)) <= GENERATED_SHARE * len(with_default):
            return set(sent)
        given = {name for name in sent if getattr(request, name) not in (defaults[name], [])}
        if overruled := sorted(
            name for name in sent - given if recipe.get(name) not in (None, defaults[name])
        ):
            message = (
                "The request spells out most defaults, as a generated client does, so those count as not "
                f"given, and like supplied {listing(overruled)}. To choose a default, send only the options "
                "that you mean to change."
            )
            self._notices.append(Notice(code="defaults_ignored", message=message))
        return given

    def _validated(self, values: dict[str, Any]) -> Request:
        """An imported model's request has not been checked against the ranges."""
        request = self._request
        file = {"file": request.file} if isinstance(request, TrainFileRequest) else {}
        try:
            return type(request).model_validate(values | file, strict=False)
        except ValidationError as invalid:
            error = invalid_body(invalid.errors(include_url=False), list(self._defaults))
            self._explain(error)
            raise error from None

    def _read_as_matrix(self, parent: Model, table: Table) -> None:
        """The parent learnt from X, so its features are numbers, even if they look like codes."""
        request, names = self._request, table.cells.columns
        needs_target = request.target is None and request.task != "anomaly"
        if needs_target and Y_COLUMN in names and Y_COLUMN not in parent.features:
            request.target = Y_COLUMN
        found = list(filter(None, find_columns(parent.features, names).values()))
        if found and "numeric" not in self._given:
            request.numeric = found
            self._inherited.add("numeric")

    def _release_reassigned_columns(self) -> None:
        """Takes out of the inherited lists each column to which the request gives another use."""
        for name in self._inherited.intersection(LISTS):
            rivals = {"features": ("ignore",), "ignore": ("features", *KINDS)}.get(name, ("ignore", *KINDS))
            claimed = self._named(*self._given.intersection((*ROLES, *rivals)))
            listed = getattr(self._request, name)
            kept = [each for each, found in find_columns(listed, claimed).items() if found is None]
            if name != "features" or kept:  # an empty list would allow every column
                setattr(self._request, name, kept or None)

    def _named(self, *options: str) -> list[str]:
        values = filter(None, (getattr(self._request, option) for option in options))
        return [name for value in values for name in ([value] if isinstance(value, str) else value)]

    def _drop(self, names: Iterable[str], quietly: bool = False) -> None:
        for name in names:
            if name in self._inherited:
                self._inherited.remove(name)
                setattr(self._request, name, self._defaults[name])
                if not quietly and name not in FILE_OPTIONS:
                    self._dropped.append(name)

    def _explain(self, error: ProblemError) -> None:
        if self._parent and (name := error.problem.field) in self._inherited:
            error.problem.detail += (
                f" This {name} was inherited from model {self._parent.id}. Give another, or null for none."
            )
