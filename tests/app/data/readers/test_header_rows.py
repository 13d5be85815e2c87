import csv
import io
import json
from functools import partial
from itertools import product

import openpyxl
import pandas as pd
import pytest

from svmd.app.errors import ProblemError

NAMES = ["size", "colour", "ripe"]
ROWS = [(f"{i}.5", ["red", "green", "blue"][i % 3], ["no", "yes"][i // 6]) for i in range(12)]
QUESTIONS = ["How big is it?", "What colour is it?", "Is it ripe?"]
MORE_ROWS = {
    "orange": [["c", "d", "d"], ["", "", "class"]],
    "orange in words": [["continuous", "red green blue", "discrete"], ["", "", "class"]],
    "orange with short flags": [["c", "d", "d"], ["", "", "c"]],
    "orange without flags": [["c", "d", "d"], ["", "", ""]],
    "orange without types": [["", "", ""], ["", "", "class"]],
    "orange with its last tabs trimmed": [["c", "d", "d"], ["class"]],
    "questions": [QUESTIONS],
    "questions and a year": [["2024", *QUESTIONS[1:]]],
    "qualtrics": [["size", "Colour", "Ripe"], [json.dumps({"ImportId": f"QID{n}"}) for n in range(3)]],
    "surveymonkey": [["Open-Ended Response", "Response", "Response"]],
    "descriptions and types": [["Diameter", "Skin", "Verdict"], ["float", "string", "string"]],
}


def as_text(rows, delimiter=","):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    return file.getvalue()


def as_xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def codes(table):
    return [warning.code for warning in table.warnings]


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        *product(MORE_ROWS, [as_text, partial(as_text, delimiter="\t")]),
        *product(["orange without flags", "qualtrics"], [as_xlsx]),
    ],
)
def test_more_rows_of_a_header_are_skipped(read, kind, write):
    content, count = write([NAMES, *MORE_ROWS[kind], *ROWS]), len(MORE_ROWS[kind])
    for table in (read(content), read(content, expected=["ripe"], skip_rows=count)):
        assert (table.cells.columns, table.cells.rows()) == (NAMES, ROWS)
        assert codes(table) == ["header_rows_skipped"]


@pytest.mark.parametrize("second", [QUESTIONS[1:], ["Colour", "Is it ripe?"], ["Response", "Response"]])
def test_a_survey_without_numbers(read, second):
    assert read(as_text([["Q1", "Q2"], second, *(row[1:] for row in ROWS)])).n_rows == 12


def test_tick_boxes_take_their_names_from_the_second_row(read):
    rows = [(str(900 + i), "Red" * (i % 2), "Blue" * (i % 3 > 0), ["no", "yes"][i % 2]) for i in range(12)]
    content = as_text([["ID", "Which colours?", "", "Buy?"], ["", "Red", "Blue", "Response"], *rows])
    table = read(content, expected=["Buy?"])
    assert (table.cells.columns, table.n_rows) == (["ID", "Which colours?", "Blue", "Buy?"], 12)
    assert read(content, expected=["Which colours?", "column_3"]).cells.columns[2] == "column_3"


@pytest.mark.parametrize("lower", [("min", "max", "label"), ("min", "max", ""), (2023, 2024, "label")])
@pytest.mark.parametrize("how", ["no index", "index", "named index", "xlsx"])
def test_two_levels_from_pandas(read, how, lower):
    columns = pd.MultiIndex.from_arrays([("size", "size", "outcome"), lower])
    frame = pd.DataFrame([(i + 0.5, i * 1.25, "ab"[i % 2]) for i in range(12)], columns=columns)
    frame.index.name = "row" if how == "named index" else None
    content = frame.to_csv(index=how != "no index")
    if how == "xlsx":
        frame.to_excel(file := io.BytesIO())
        content = file.getvalue()
    # Either level may name the columns, but merged cells above a full row are a title.
    target = "label" if lower[2] and (how == "xlsx" or (how, lower[0]) == ("index", "min")) else "outcome"
    assert read(content, expected=[target]).cells[target].to_list() == ["a", "b"] * 6
    assert read(content).n_rows == 12


def test_orange_declares_types_and_roles(read):
    header = [["size", "grade", "note", "ripe"], ["c", "d", "s", "d"], ["", "ignore", "meta", "class"]]
    table = read(as_text([*header, *((i, i % 3, f"n{i}", i % 2) for i in range(9))], "\t"))
    assert table.declared_categories == {"grade", "ripe"}
    assert table.declared_types == {"size": "numeric", "note": "string"}
    assert table.declared_roles == {"grade": "ignore", "note": "ignore"}


def test_orange_may_list_the_values_of_every_column(read):
    header = [NAMES[1:], ["red green blue", "no yes"], ["", "class"]]
    table = read(as_text([*header, *(row[1:] for row in ROWS)], "\t"))
    assert (table.n_rows, table.declared_categories) == (12, {"colour", "ripe"})


@pytest.mark.parametrize("flags", [["class", "meta"], ["class", "meta include=True", ""]])
def test_the_text_of_an_orange_corpus_is_a_feature(read, flags):
    rows = [["topic", "text", "year"], ["d", "s", "c"], flags, *((i % 2, f"a b {i}", i) for i in range(9))]
    table = read(as_text([row[: len(flags)] for row in rows], "\t"))
    assert (table.n_rows, table.declared_roles) == (9, {})


def test_joined_files_repeat_the_whole_header(read):
    header = [NAMES, *MORE_ROWS["qualtrics"]]
    assert read(as_text([*header, *ROWS[:7], *header, *ROWS[7:]])).cells.rows() == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [("twelve", "red", "no"), *ROWS],
        [("3.5", "purple", "maybe"), *ROWS],
        [("NA", "purple", "maybe"), *ROWS],
        [("unknown", "", "no"), *ROWS],
        [("<5", "purple", "maybe"), *ROWS],
        [("3.5", "Why not?", "no"), *ROWS],
        [("c", "d", "s"), ("c", "c", "c"), *[("c", "s", "t"), ("d", "d", "s"), ("t", "c", "c")] * 4],
        [("Is it on?", "Is it off?", "no"), *((f"Is it {i}?", f"Was it {i}?", "no") for i in range(9))],
        [("ant", "small", "insect"), *[("cat", "mid", "mammal"), ("hen", "mid", "bird")] * 6],
    ],
)
def test_an_odd_first_row_is_still_data(read, rows):
    table = read(as_text([NAMES, *rows]), expected=NAMES)
    assert (table.n_rows, codes(table)) == (len(rows), [])


def test_skip_rows_settles_it_in_every_format(read):
    frame = pd.DataFrame([QUESTIONS, *ROWS], columns=NAMES)
    text = frame.to_csv(index=False)
    assert read(text, skip_rows=0).n_rows == 13
    assert read(text, skip_rows=2, header=False).cells.rows() == ROWS
    for content in (
        text,
        frame.to_parquet(),
        frame.to_json(orient="records"),
        as_xlsx([NAMES, *frame.values]),
    ):
        assert read(content, skip_rows=3).cells.rows() == ROWS[2:]
        with pytest.raises(ProblemError, match="13 that skip_rows drops"):
            read(content, skip_rows=13)
    assert read("7 1:1\n1 1:2\n2 1:3\n", skip_rows=1).labels == [1, 2]
