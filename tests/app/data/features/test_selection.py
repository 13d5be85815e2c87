import datetime

import numpy as np
import polars as pl
import pytest

from svmd.app.data.columns.target import read_labels
from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes
from svmd.app.data.tables.table import Table
from svmd.app.errors import ProblemError

N = 60
RNG = np.random.default_rng(0)
CHURN = RNG.choice(["yes", "no"], N).tolist()
BASE = {
    "id": range(N),
    "spend": RNG.uniform(1, 99, N).round(2),
    "plan": RNG.integers(1, 4, N),
    "country": ["Peru"] * N,
    "Churn": CHURN,
}


def text_table(columns):
    texts = {name: [None if cell is None else str(cell) for cell in cells] for name, cells in columns.items()}
    return Table(pl.DataFrame(texts, schema=dict.fromkeys(texts, pl.String)), typed=False)


def select(extra=None, target="Churn", max_classes=256, **choices):
    return examples_from_table(
        text_table(BASE | (extra or {})), ColumnChoices(target, **choices), Classes(max_classes)
    )


def refusal(*args, **options):
    with pytest.raises(ProblemError) as caught:
        select(*args, **options)
    assert caught.value.problem.status == 422
    return caught.value.problem


def messages(selection, code):
    return [warning.message for warning in selection.warnings if warning.code == code]


def test_every_column_gets_a_decision_and_every_drop_a_warning():
    selection = select(target=" churn")
    assert [(d.name, d.kind, d.role) for d in selection.decisions] == [
        ("id", "identifier", "dropped"),
        ("spend", "numeric", "feature"),
        ("plan", "numeric", "feature"),
        ("country", "constant", "dropped"),
        ("Churn", "categorical", "target"),
    ]
    assert [warning.code for warning in selection.warnings] == ["column_dropped"] * 2
    assert (selection.target, selection.classes) == ("Churn", ["no", "yes"])
    assert [selection.classes[number] for number in selection.y] == CHURN


def test_overrides_win():
    selection = select(
        ignore=["SPEND", "spend"], categorical=["plan", "Churn"], numeric=["id"], text=["country"]
    )
    assert [(c.spec.name, c.spec.kind) for c in selection.rows] == [
        ("id", "numeric"),
        ("plan", "categorical"),
        ("country", "text"),
    ]
    assert selection.decisions[1].role == "ignored"
    assert selection.warnings == []


@pytest.mark.parametrize(
    ("choices", "code", "field", "says"),
    [
        ({"target": None}, "missing_field", "target", "Likely targets: 'Churn' (no, yes), 'plan' (1, 2, 3)."),
        ({"target": "Chrun"}, "unknown_column", "target", "Did you mean 'Churn'?"),
        ({"target": "zzz"}, "unknown_column", "target", "Likely targets: 'Churn'"),
        ({"target": "spend"}, "continuous_target", "target", "is continuous"),
        ({"target": "country"}, "one_class", "target", "always 'Peru'"),
        ({"target": "plan", "max_classes": 2}, "too_many_classes", "target", "SVMD_MAX_CLASSES"),
        ({"ignore": ["spned"]}, "unknown_column", "ignore", "Did you mean 'spend'?"),
        ({"ignore": ["id,plan"]}, "unknown_column", "ignore", "each name by itself"),
        ({"weight_column": "w"}, "unknown_column", "weight_column", "not a column"),
        ({"ignore": ["churn"]}, "conflicting_columns", "ignore", "Both target and ignore"),
        ({"text": ["plan"], "numeric": ["Plan"]}, "conflicting_columns", "text", "'plan'"),
        ({"weight_column": "Churn"}, "conflicting_columns", "weight_column", "'Churn'"),
        ({"numeric": ["country"]}, "invalid_value", "numeric", "'Peru'"),
        ({"ignore": ["spend", "plan"]}, "no_usable_column", None, "'country': It has only one value."),
    ],
)
def test_refusals_say_what_to_do(choices, code, field, says):
    problem = refusal(**choices)
    assert (problem.code, problem.field) == (code, field)
    assert says in problem.detail


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        ([None] * N, "one_class"),
        ([f"name {row}" for row in range(N)], "too_many_classes"),
        (RNG.integers(10**5, 10**6, N), "continuous_target"),
        ([f"{row % 25},25" for row in range(N)], "continuous_target"),
        (["a", "b" * 1001] * 30, "invalid_label"),
    ],
)
def test_targets_that_hold_no_classes(labels, code):
    assert refusal({"Churn": labels}).code == code


def test_half_stars_are_classes_and_many_whole_numbers_get_a_warning():
    assert select({"Churn": [1.5, 2.0, 2.5] * 20}).classes == ["1.5", "2.0", "2.5"]
    assert messages(select({"Churn": np.arange(N) % 25}), "many_classes")


def test_rows_without_a_label_are_skipped_and_the_others_keep_their_numbers():
    selection = select({"Churn": [None, CHURN[1], "?", " ", *CHURN[4:]], "w": range(N)}, weight_column="w")
    kept = [1, *range(4, N)]
    assert selection.row_numbers.tolist() == selection.sample_weights.tolist() == kept
    assert selection.rows[0].values.tolist() == BASE["spend"][kept].tolist()
    assert [column.spec.name for column in selection.rows] == ["spend", "plan"]
    assert "rows 0, 2, 3," in messages(selection, "rows_skipped")[0]


@pytest.mark.parametrize("cell", [None, -1, "heavy", "inf"])
def test_a_bad_weight_is_refused_by_its_row(cell):
    problem = refusal({"w": [1, 2, cell, *[1] * (N - 3)]}, weight_column="w")
    assert (problem.code, problem.field, problem.row) == ("invalid_value", "weight_column", 2)


def test_a_class_without_weight_is_refused():
    assert (
        refusal({"w": [int(label == "no") for label in CHURN]}, weight_column="w").code == "weightless_class"
    )


def test_an_ambiguous_column_matters_only_if_it_is_used():
    joined = {"joined": ["01/02/2020", "03/04/2021", "05/06/2022"] * 20}
    assert "date_order" in refusal(joined).detail
    assert len(select(joined, ignore=["joined"]).rows) == 2


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["10", " 2", "+1", "-1", None], [10, 2, 1, -1, None]),
        (["1.0", "0,0", "1", "2.000000e+00", "NA"], [1, 0, 1, 2, None]),
        (["01", "1", "2"], ["01", "1", "2"]),
        (["1", "1.5"], ["1", "1.5"]),
        (["1", "1.000"], ["1", "1.000"]),
        (["1", "9" * 30], ["1", "9" * 30]),
        (["true", "false"], ["true", "false"]),
        (["None", "Mild", "Severe", None], ["None", "Mild", "Severe", None]),
        (["Yes", "yes ", "Yes", "y", "Y", "Y"], ["Yes", "Yes", "Yes", "Y", "Y", "Y"]),
        (list("abcdefABCDEF"), list("abcdefABCDEF")),
    ],
)
def test_labels_of_a_text_file(cells, labels):
    assert repr(read_labels(text_table({"y": cells}), "y")) == repr(labels)


@pytest.mark.parametrize("cells", [["1", "2", None], [1, 2, None], [1.0, 2.5, None], [True, False, None]])
def test_a_typed_format_keeps_its_labels(cells):
    assert repr(read_labels(Table(pl.DataFrame({"y": cells}), typed=True), "y")) == repr(cells)


def test_dates_as_labels_are_text():
    table = Table(pl.DataFrame({"y": [datetime.date(2020, 1, 31)]}), typed=True)
    assert read_labels(table, "y") == ["2020-01-31"]


def test_typed_labels_may_mix_numbers_only_with_missing_marks():
    def mixed(text):
        numbers = {"y": pl.Series([1.0, None, 2.0])}
        return Table(pl.DataFrame({"y": ["1", text, "2"]}), typed=True, numbers=numbers)

    assert repr(read_labels(mixed("NA"), "y")) == "[1, None, 2]"
    with pytest.raises(ProblemError, match="string '1' at row 1"):
        read_labels(mixed("1"), "y")


def test_merged_labels_are_reported():
    selection = select({"Churn": ["YES", *CHURN[1:]]})
    assert selection.classes == ["no", "yes"]
    assert "'YES' as 'yes'" in messages(selection, "labels_merged")[0]


LEFT = np.array(CHURN) == "yes"


@pytest.mark.parametrize(
    "cells",
    [
        LEFT.astype(int),
        np.where(LEFT, RNG.choice(["moved", "price"], N), "active"),
        RNG.uniform(0, 0.5, N) + LEFT / 2,
        [f"2021-03-{row % 28 + 1:02}" if left else None for row, left in enumerate(LEFT)],
    ],
    ids=["copy", "finer categories", "threshold", "filled in afterwards"],
)
def test_a_leak_is_pointed_out_and_kept(cells):
    selection = select({"status": cells})
    (message,) = messages(selection, "possible_leak")
    assert "'status'" in message
    assert selection.rows[-1].spec.name == "status"


def test_noise_and_honest_signal_are_no_leak():
    rng = np.random.default_rng(1)
    for share in (0.02, 0.1, 0.5):
        y = (rng.random(1000) < share).astype(int)
        columns = {"noise": rng.normal(size=1000), "signal": rng.normal(2 * y), "code": range(1000), "y": y}
        selection = examples_from_table(
            text_table(columns), ColumnChoices("y", categorical=["code"]), Classes(256)
        )
        assert selection.warnings == []
