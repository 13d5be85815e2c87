"""Checks the positive class and the rule that a request asks for."""

from dataclasses import replace

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import quote_label
from svmd.app.data.tables.weights import find_class
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.decisions.rules import RULES, rules_given
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.options import Options
from svmd.app.learning.validation.folds import default_folds

OPTIONS = ("positive_class", *RULES)
ONE_SIDED_METRICS = ("f1", "average_precision")  # those that can be tuned, and are about the positive class


def with_positive_class(options: Options, examples: Examples) -> Examples:
    rules, text = list(rules_given(options)), options["positive_class"]
    if len(rules) > 1:
        detail = f"{' and '.join(rules)} each choose the threshold. Give only one of them."
        raise ProblemError("option_does_not_apply", detail, field=rules[1])
    if len(examples.classes) != 2:
        for name in rules if text is None else [*rules, "positive_class"]:
            detail = (
                f"{name} is for two classes, and there are {len(examples.classes)}. Leave it out, or label "
                "each row as the class of interest or not. class_weight works with any number."
            )
            raise ProblemError("option_does_not_apply", detail, field=name)
        return examples
    if text is not None:
        return replace(examples, positive=find_class(text, examples.classes, "positive_class"))
    return replace(examples, warnings=[*examples.warnings, *_larger_by_default(options, examples)])


def check_rule_has_folds(options: Options, examples: Examples) -> None:
    for name in rules_given(options):
        if not (options["folds"] or default_folds(examples)):
            detail = f"{name} is met on held-out rows, and these are too few to split into folds. Add rows."
            raise ProblemError("invalid_value", detail, field=name)


def _larger_by_default(options: Options, examples: Examples) -> list[Notice]:
    subjects = list(rules_given(options))
    if options["tune"] and options["metric"] in ONE_SIDED_METRICS:
        subjects.append(f"the tuned {METRICS[options['metric']].title}")
    if not subjects or (share := float(np.mean(examples.y))) <= 0.5:
        return []
    smaller, larger = map(quote_label, examples.classes)
    message = (
        f"By default {' and '.join(subjects)} {'are' if subjects[1:] else 'is'} about {larger}, the later of "
        f"the sorted labels, which has {share:.0%} of the rows. So F1, precision and recall say little about "
        f"{smaller}. If that is the class to find, set positive_class to it."
    )
    return [Notice(code="positive_class_is_larger", message=message)]
