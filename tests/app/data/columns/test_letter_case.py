"""Letter case in labels and categories, from training to prediction, evaluation and export."""

import polars as pl
import pytest

from svmd.app.data.columns.labels import parse_labels
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table
from tests.support.live import problem
from tests.support.onnx_graphs import check_records
from tests.support.replies import codes

GENES = [
    {"genotype": genotype, "town": town, "ill": "yes" if genotype == "aa" else "no"}
    for genotype in ("AA", "Aa", "aa")
    for town in ["Oslo"] * 5 + ["Lima"] * 4 + ["OSLO"] * (genotype == "AA")
]
CHORDS = [{"pitch": 3 * at + n / 9, "chord": c} for at, c in enumerate(["CM", "Cm", "GM"]) for n in range(5)]


def stored_format(server, model):
    return server.sql(f"SELECT format FROM models WHERE id = '{model['id']}'")[0][0]


@pytest.mark.parametrize(
    ("counts", "facts", "n_values", "warning"),
    [
        ({"hid": 9, "hId": 9, "had": 9, "hAd": 9, "hEd": 9}, {}, 5, "kept"),
        ({"AA": 81, "Aa": 18, "aa": 1}, {}, 3, "kept"),
        ({"AaBb": 40, "aabb": 6, "AaCc": 20, "aacc": 1}, {}, 4, "kept"),
        ({"AA": 20, "aa": 20, "Other": 9, "other": 1}, {}, 3, "kept merged"),
        (dict.fromkeys("abcdefABCDEF", 1), {}, 12, "kept"),
        ({"Spam": 85, "spam": 15, "Ham": 50}, {}, 2, "merged"),
        ({"m": 2, "M": 2, "F": 4}, {}, 2, "merged"),
        ({"Yes": 20, "yes": 20, "No": 20, "no": 20}, {}, 2, "merged"),
        ({"Oslo": 90, "oslo": 2, "Bern": 3, "bern": 3}, {}, 2, "merged"),
        ({"a": 9, "b": 9, "N/A": 9, "n/a": 9}, {}, 2, ""),
        ({"Spam": 99, "spam": 1}, {"keep_case": True}, 2, ""),
        ({"AA": 9, "aa": 9, "b": 9}, {"keep_case": False}, 2, "merged"),
        ({"CM": 9, "Cm": 1}, {"declared_categories": {"x"}}, 2, ""),
        ({"1.1": 9, "1.10": 9, "1": 9, "1.0": 9}, {"declared_categories": {"x"}}, 4, ""),
        ({"CM": 9, "Cm": 9, "G": 9}, {"declared_categories": {"x"}, "keep_case": False}, 2, "merged"),
        ({"M": 20, "m": 5, "F": 20, "f": 5}, {}, 2, "merged"),
    ],
)
def test_labels_and_categories_follow_one_rule(counts, facts, n_values, warning):
    cells = [text for text, count in counts.items() for _ in range(count)]
    table = Table(pl.DataFrame({"x": cells}), typed=False, **facts)
    parser = TableParser(table)
    labels = parse_labels(table, parser, "x")
    assert len(labels.distinct) == len(parser.strings("x", "categorical").levels) == n_values
    for warnings in (labels.warnings, parser.case_warnings("x")):
        assert " ".join(each.code.split("_")[1] for each in warnings) == warning


def test_groups_are_not_split_on_a_guess():
    cells = pl.DataFrame({"who": ["P1", "p1"] * 5})
    assert TableParser(Table(cells, typed=False)).groups("who").levels == ["P1"]
    assert TableParser(Table(cells, typed=False, keep_case=True)).groups("who").levels == ["P1", "p1"]


@pytest.mark.parametrize("keep_case", [None, True])
def test_genotypes_stay_apart_in_prediction_and_exports(server, keep_case):
    model = server.train({"records": GENES, "target": "ill", "keep_case": keep_case}, kernel="linear", C=100)
    assert set(codes(model)) & {"case_kept", "categories_merged"} == (
        set() if keep_case else {"case_kept", "categories_merged"}
    )
    assert stored_format(server, model) == 2
    sent = ["AA", "Aa", "aa", " aa.", "Aa ", "aA", None]
    records = [{"genotype": genotype, "town": town} for town in ("Oslo", "LIMA") for genotype in sent]
    reply = server.predict_records(model["id"], records)
    assert reply["predictions"][:5] == ["no", "no", "yes", "yes", "no"]
    unseen = next(each["message"] for each in reply["warnings"] if "'aA'" in each["message"])
    assert ("LIMA" in unseen) == bool(keep_case)
    scored = server.predict_file(model["id"], pl.DataFrame(records).write_csv())
    assert [row["prediction"] for row in scored] == reply["predictions"]
    check_records(server, model, records)
    copy = server.upload("/models/import", server.http.get(f"/models/{model['id']}/export").content).json()
    assert server.predict_records(copy["id"], records)["decision_values"] == reply["decision_values"]


def test_a_dataset_keeps_the_option_unless_a_request_overrules_it(server):
    dataset = server.http.post("/datasets", json={"records": CHORDS, "keep_case": False}).json()
    request = {"dataset_id": dataset["id"], "target": "chord"}
    merged = server.train(request)
    assert (merged["classes"], stored_format(server, merged)) == (["CM", "GM"], 1)
    assert server.train(request, keep_case=True)["classes"] == ["CM", "Cm", "GM"]
    refused = server.http.post("/train", json={"X": [[0], [1]], "y": ["a", "A"], "keep_case": True})
    problem(refused, 422, "option_does_not_apply")


def test_evaluation_does_not_count_another_case_as_right(server):
    model = server.train({"records": CHORDS, "target": "chord"}, C=100)

    def accuracy(*labels, **options):
        extra = [{"pitch": 6.2, "chord": label} for label in labels]
        body = {"records": CHORDS[:10] + extra} | options
        return server.http.post(f"/models/{model['id']}/evaluate", json=body).json()["accuracy"]

    assert accuracy("gm") == 1  # only one class is spelt like it
    assert accuracy("gm", keep_case=True) == 10 / 11
    assert accuracy(*["GM", "Gm"] * 5) == 15 / 20
