"""Training options in plain words, for a reader who writes no code. A console control has the same label."""

import re

from markupsafe import Markup, escape

from svmd.app.models.schemas import Model

TITLES = {
    "task": "Task",
    "algorithm": "Learner",
    "kernel": "Kernel",
    "C": "Cost of an error, C",
    "gamma": "Gamma",
    "degree": "Degree",
    "coef0": "Kernel's constant",
    "tol": "Tolerance",
    "loss": "Loss",
    "hard_margin": "Hard margin",
    "multiclass": "Machines",
    "nu": "Least share of support vectors, ν",
    "landmarks": "Landmarks",
    "epsilon": "Epsilon",
    "coverage": "Intervals",
    "rounds": "Rounds",
    "depth": "Depth of a tree",
    "learning_rate": "Learning rate",
    "confidence_rated": "Trees rate their confidence",
    "early_stopping": "Stop early",
    "patience": "Rounds to wait for a gain",
    "class_weight": "Class weights",
    "scale": "Scaling",
    "ngrams": "Longest run in a text",
    "analyzer": "Text is read as",
    "date_parts": "Use weekday, month and hour",
    "probability": "Give probabilities",
    "positive_class": "Class to find",
    "threshold": "Threshold",
    "min_recall": "Least recall",
    "min_precision": "Least precision",
    "miss_cost": "Cost of a miss",
    "folds": "Folds",
    "time_limit": "Time limit in seconds",
    "seed": "Random seed",
    # Advice names these too, but a model's parameters lack them.
    "tune": "Search for the best settings",
    "metric": "Judge by",
    "outer_folds": "Folds around the search",
    "group_column": "Group column",
    "time_column": "Time column",
}
CHOICES = {
    "anomaly": "find unusual rows",
    "svm": "SVM",
    "adaboost": "AdaBoost",
    "rbf": "curved (RBF)",
    "poly": "polynomial",
    "ovo": "one for each pair of classes",
    "ovr": "one for each class",
    "minmax": "by each column's range",
    "word": "words",
    "char": "characters",
    "auc": "AUC",
}
# A user's text, which messages quote as Python does, or else a word with an optional value.
_QUOTED_OR_OPTION = re.compile(
    r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")(?!\w)|`?(\w+)(?:=(\w+(?:\.\d+)?(?:e[+-]\d+)?))?`?"""
)


def settings(model: Model) -> list[tuple[str, str | dict[str, float]]]:
    """The title and the value of each option that had a part in training."""
    titles = TITLES | ({"nu": "Share to flag"} if model.task == "anomaly" else {})
    return [
        (titles[option], value if option in ("class_weight", "positive_class") else _choice(value))
        for option, value in model.parameters
        if value is not None
    ]


def with_titles(message: str) -> Markup:
    """Writes `folds=5` as “Folds” set to 5, followed by the option itself for a reader who writes code."""
    parts, start = [], 0
    for match in _QUOTED_OR_OPTION.finditer(message):
        option, value = match.groups()
        if option in TITLES and not match[0].isalnum():  # a bare word, such as folds, is prose
            title = f"“{TITLES[option]}”" + ("" if value in (None, "true") else f" set to {_choice(value)}")
            written = Markup('{} <code class="soft">({})</code>').format(title, match[0].strip("`"))
            parts += [escape(message[start : match.start()]), written]
            start = match.end()
    return Markup().join([*parts, message[start:]])


def _choice(value: str | float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return CHOICES.get(value, value.replace("_", " "))
    return f"{value:.10g}"
