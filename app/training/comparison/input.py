"""The input of a comparison job: checked rows and options."""

from dataclasses import dataclass, replace
from typing import Any

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.loading import load_examples
from svmd.app.db.bundles import Bundle
from svmd.app.learning.options import ADDED_OPTIONS, Options, Scale


@dataclass(frozen=True)
class ComparisonInput:
    examples: Examples
    families: list[str]
    folds: int
    metric: str
    scale: Scale
    seed: int
    time_limit: float
    max_prepared_cells: int
    train_defaults: Options  # every option of /train
    source_fields: dict[str, Any]  # the request's reading and column options, to repeat in `train_request`

    def to_bundle(self) -> Bundle:
        examples = self.examples.to_bundle()
        return replace(examples, facts=vars(self) | {"examples": examples.facts})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "ComparisonInput":
        facts = bundle.facts | {"train_defaults": ADDED_OPTIONS | bundle.facts["train_defaults"]}
        return cls(load_examples(replace(bundle, facts=facts.pop("examples"))), **facts)
