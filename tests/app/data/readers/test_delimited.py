import contextlib
import csv
import io

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from svmd.app.data.readers.delimited import read_delimited
from svmd.app.data.tables.table import FileOptions
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

NAMES = ["city", "size", "price", "label"]
ROWS = [(["Zürich", "Genève", "Köln"][i % 3], str(10 + i), f"{i}.5", ["no", "yes"][i % 2]) for i in range(12)]


def lines(delimiter=",", rows=(NAMES, *ROWS), cell="{}"):
    return "".join(delimiter.join(map(cell.format, row)) + "\n" for row in rows)


CLEAN, BODY = lines(), lines(rows=ROWS)
HEADER = lines(rows=[NAMES])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("delimited") / "file"

    def read(content, expected=(), limits=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (table,) = read_delimited(path, FileOptions(**options), Settings(**limits or {}), expected)
        return table

    return read


def codes(table):
    return [warning.code for warning in table.warnings]


SPELLINGS = {
    "plain": (CLEAN, []),
    "semicolons": (lines(";"), []),
    "tabs": (lines("\t"), []),
    "pipes": (lines("|"), []),
    "spaces": (lines(" "), []),
    "aligned": (lines(" ", cell="{:>9}"), []),
    "quoted": (lines(cell='"{}"'), []),
    "quoted and padded": (lines(" , ", cell='"{}"'), []),
    "quoted between spaces": (lines("  ", cell='"{}"'), []),
    "single quotes": (lines(cell="'{}'"), []),
    "crlf": (CLEAN.replace("\n", "\r\n"), []),
    "cr": (CLEAN.replace("\n", "\r"), []),
    "doubled cr": (CLEAN.replace("\n", "\r\r\n"), []),
    "mixed line ends": (CLEAN.replace("no\n", "no\r\n").replace("label\n", "label\r"), []),
    "no last line end": (CLEAN.strip(), []),
    "dos end of file": (CLEAN + "\x1a", []),
    **{name: (CLEAN.encode(name), []) for name in ("utf-8-sig", "utf-16", "utf-16-le")},
    "cp1252": (CLEAN.encode("cp1252"), ["encoding_assumed"]),
    "excel hint": ("sep=;\n" + lines(";"), []),
    "hint of a rare delimiter": ("sep=~\n" + lines("~"), []),
    "trailing separators": (CLEAN.replace("\n", ",\n"), []),
    "trailing separator in the header": (HEADER.replace("\n", ",\n") + BODY, []),
    "trailing separators in the rows": (HEADER + BODY.replace("\n", ",,\n"), []),
    "margin": (lines(rows=[("", *row) for row in (NAMES, *ROWS)]), []),
    "blank lines around": (f"\n\n{CLEAN}\n \n", []),
    "many blank lines above": ("\n" * 300 + CLEAN, []),
    "empty rows": (CLEAN.replace("11,1.5,yes\n", "11,1.5,yes\n,,,\n\n"), ["empty_rows_skipped"]),
    "title": ("Flats sold\n\n" + CLEAN, ["title_skipped"]),
    "padded title": ("Flats sold,,,\nYear:,2024,,\n,,,\n" + CLEAN, ["title_skipped"]),
    "title with commas": ("Flats, by city, 2024\n" + CLEAN, ["title_skipped"]),
    "title with another delimiter": ("Flats, by city, sold, 2024\n" + lines(";"), ["title_skipped"]),
    "title that names the target": ("label\n" + CLEAN, ["title_skipped"]),
    "title above spaces": ("Flats sold\n" + lines(" "), ["title_skipped"]),
    "groups above the header": (",Flat,,Outcome\n" + CLEAN, ["title_skipped"]),
    "units": (HEADER + ",m²,[EUR],\n" + BODY, ["units_skipped"]),
    "total": (CLEAN + "Total,186,72,\n", ["total_skipped"]),
    "note": (CLEAN + "\nSource: the land registry,,,\n", ["notes_skipped"]),
    "note with a comma": (CLEAN + "\nSource: our survey, last year\n", ["notes_skipped"]),
    "comment": (CLEAN.replace("Köln,12", "# checked\nKöln,12"), ["notes_skipped"]),
    "two files joined": (lines(rows=[NAMES, *ROWS[:5], NAMES, *ROWS[5:]]), ["header_repeated"]),
    **{
        f"joined with {name}": (
            lines(rows=[NAMES, *ROWS[:5]]) + again + lines(rows=ROWS[5:]),
            ["header_repeated"],
        )
        for name, again in {
            "a byte-order mark": "\ufeff" + HEADER,
            "a byte-order mark and quotes": "\ufeff" + lines(rows=[NAMES], cell='"{}"'),
            "capitals and padding": lines(", ", [NAMES]).upper(),
        }.items()
    },
    "rule": (HEADER + "----,----,:---:,-----\n" + BODY, ["rule_skipped"]),
    "database shell": (
        lines("|", [NAMES]) + "----+----+-----+-----\n" + lines("|", ROWS) + "(12 rows)\n",
        ["rule_skipped", "notes_skipped"],
    ),
    "total and average": (CLEAN + "Total,186,72,\nAverage,15.5,6,\n", ["total_skipped"]),
    "source right below": (CLEAN + "Source: the land registry,,,\n", ["notes_skipped"]),
    "footer of names and values": (CLEAN + "\nExported:,2024-01-05\nRows:,12\n", ["notes_skipped"]),
}


@pytest.mark.parametrize("expected", [(), ("LABEL",), NAMES[:3]])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(read, spelling, expected):
    content, warnings = SPELLINGS[spelling]
    table = read(content, expected)
    assert (table.cells.columns, table.cells.rows(), codes(table)) == (NAMES, ROWS, warnings)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], [("1,5", "2,5"), ("3,5", "4,5")]),
        ("1,5;x\n3,5;x\n", ["column_1", "column_2"], [("1,5", "x"), ("3,5", "x")]),
        ("n,m,tags\n1,2,a|b\n3,4,c|d\n", ["n", "m", "tags"], [("1", "2", "a|b"), ("3", "4", "c|d")]),
        ("city      n\nNew York  1\nLe Mans   2\n", ["city", "n"], [("New York", "1"), ("Le Mans", "2")]),
        ("text\nsee you\nnot now then\nno\n", ["text"], [("see you",), ("not now then",), ("no",)]),
        ('n,t\n1,"a, ""b""\nc"\n2,""\n', ["n", "t"], [("1", 'a, "b"\nc'), ("2", None)]),
        ('n,t\n1,"a \\"b\\", c"\n2,d\n', ["n", "t"], [("1", 'a "b", c'), ("2", "d")]),
        ('n,t\n1,5" nail\n2,3" nail\n', ["n", "t"], [("1", '5" nail'), ("2", '3" nail')]),
        (
            'n,t\n1,"Hi" I said\n2,"open\n3,x\n',
            ["n", "t"],
            [("1", '"Hi" I said'), ("2", '"open'), ("3", "x")],
        ),
        (",a\n0,5\n1,6\n", ["column_1", "a"], [("0", "5"), ("1", "6")]),
        ('"a" "b"\n"1" 7 x\n"2" 8 y\n', ["column_1", "a", "b"], [("1", "7", "x"), ("2", "8", "y")]),
        ("a,a,a_2, a \n1,2,3,4\n", ["a", "a_3", "a_2", "a_4"], [("1", "2", "3", "4")]),
        ("a,b\n1,\n2,\n", ["a", "b"], [("1", None), ("2", None)]),
        ("*,^a$\n1,2\n", ["*", "^a$"], [("1", "2")]),
        ("a,b\n1,café\n".encode("cp1252"), ["a", "b"], [("1", "café")]),
    ],
)
def test_cells_are_read_as_written(read, content, names, rows):
    cells = read(content).cells
    assert (cells.columns, cells.rows()) == (names, rows)


@pytest.mark.parametrize("first", ["Köln,1,2,no", "Köln,NA,?,no", "Bern,oops,2,no", ",,,no", "Köln,1,,"])
def test_a_file_without_a_header_keeps_its_first_row(read, first):
    table = read(f"{first}\n{BODY}")
    assert (table.has_header, table.cells.shape, codes(table)) == (False, (13, 4), ["no_header"])


@pytest.mark.parametrize("name", ["ham", "spam", "call me"])
def test_a_cell_that_equals_the_target_is_no_header(read, name):
    content = "ham\thello\nham\tsee you\nspam\twin now\nham\tcall me\nspam\tfree\nham\tok\n"
    assert read(content, [name]).cells.height == 6


def test_numbered_columns_are_a_header(read):
    assert read("0,1,2,label\n" + "5.5,6.5,7.5,a\n1.5,2.5,3.5,b\n" * 5).cells.columns == [
        "0",
        "1",
        "2",
        "label",
    ]


def test_a_row_that_could_be_header_or_data_is_asked_about(read):
    content = "400.5,410.5,kind\n" + "0.1,0.2,a\n0.3,0.4,b\n" * 15
    with pytest.raises(ProblemError, match="header=true or header=false"):
        read(content)
    assert read(content, header=True).cells.height == read(content, ["kind"]).cells.height == 30
    assert read(content, header=False).cells.height == 31


def test_a_model_of_one_column_settles_its_commas(read):
    assert read("x\n1,5\n2,5\n", ["x"]).cells.rows() == [("1,5",), ("2,5",)]


def test_stray_quotes_that_pair_up_never_merge_rows_silently(read):
    content = 'n,t\n1,"open\n2,plain\n3,shut"\n4,last\n'
    tabs, commas = read(content.replace(",", "\t")), read(content)
    assert (tabs.cells["t"].to_list(), codes(tabs)) == (['"open', "plain", 'shut"', "last"], ["stray_quote"])
    assert (commas.cells.height, codes(commas)) == (2, ["lines_joined"])


def test_a_short_row_is_kept_and_pointed_out(read):
    table = read(CLEAN.replace("11,1.5,yes", "11"))
    assert table.cells.row(1) == ("Genève", "11", None, None)
    assert "line 3" in table.warnings[0].message


def test_a_guessed_encoding_is_shown_and_can_be_named(read):
    content = "город;цена\nМосква;1\n".encode("cp1251")
    assert "ãîðîä" in read(content).warnings[0].message
    table = read(content, encoding="cp1251")
    assert (table.cells.rows(), codes(table)) == ([("Москва", "1")], [])


def test_options_override_what_is_inferred(read):
    assert read(lines("§"), delimiter="§").cells.rows() == ROWS
    assert read("m,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").cells.rows() == [("Łódź", "1")]
    assert read(CLEAN, header=False).cells.row(0) == tuple(NAMES)


@pytest.mark.parametrize(
    ("content", "options", "code", "words"),
    [
        (CLEAN.replace("1.5,yes", "1,5,yes", 1), {}, "ragged_rows", "line 3 has 5"),
        (HEADER + BODY * 30 + "a,1,2,no,extra\n", {}, "ragged_rows", "line 362 has 5"),
        ("x,y\n1,5,a\n1,7,b\n", {}, "ragged_rows", "line 2 has 3"),
        (lines(" ").replace(" 11 ", "    "), {}, "ragged_rows", "line 3 has 3"),
        (CLEAN + lines(";", ROWS[:3]), {}, "ragged_rows", "line 14 .* one delimiter"),
        (CLEAN + lines(rows=[row[::-1] for row in (NAMES, *ROWS)]), {}, "ambiguous_file", "line 14"),
        (HEADER, {}, "empty_file", "header=false"),
        ("\n,,\n \n", {}, "empty_file", "no data rows"),
        (CLEAN, {"delimiter": "ab"}, "invalid_value", "one character"),
        (CLEAN, {"encoding": "klingon"}, "invalid_value", "klingon"),
        (CLEAN, {"encoding": "zlib"}, "invalid_value", "zlib"),
        (CLEAN, {"encoding": "punycode"}, "invalid_value", "punycode"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "unreadable_file", "Byte 23"),
        (bytes(range(256)) * 9, {}, "unreadable_file", "encoding"),
        (CLEAN, {"limits": {"max_columns": 3}}, "too_many_columns", "3 columns"),
        (CLEAN + "\n" * 9999, {"limits": {"max_expanded_bytes": 20_000}}, "file_too_large", "20000"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_refusals_name_the_cause(read, content, options, code, words):
    with pytest.raises(ProblemError, match=words) as refusal:
        read(content, **options)
    assert refusal.value.problem.code == code


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(st.text("ab1é ,;\t|\"\n\\'", max_size=6), min_size=2, max_size=2), min_size=1, max_size=6
    ),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(read, texts, delimiter, quoting):
    rows = [(str(number), *cells) for number, cells in enumerate(texts)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, quoting=quoting).writerows([("n", "s", "t"), *rows])
    assume('"' in buffer.getvalue() or "'" not in buffer.getvalue())  # or single quotes may enclose cells
    cells = read(buffer.getvalue(), ["t"]).cells
    assert cells.rows() == [tuple(cell or None for cell in row) for row in rows]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*"a1,;\t |\"'\n\n\r#\\-\xa0\x1f", "total", "sep=", "a,b\n", "1,2\n"]), max_size=25
    ),
    st.sampled_from([None, None, *" ,\t§^\\'a"]),
    st.sampled_from([None, True, False]),
    st.sampled_from([(), ("a",)]),
)
def test_any_text_gives_a_table_or_a_problem(read, pieces, delimiter, header, expected):
    with contextlib.suppress(ProblemError):
        assert not read("".join(pieces), expected, delimiter=delimiter, header=header).cells.is_empty()


@pytest.mark.parametrize(
    ("name", "shape"),
    {
        "adult.data": (32_561, 15),
        "adult.test": (16_281, 15),
        "bank.csv": (4521, 17),
        "winequality-red.csv": (1599, 12),
        "penguins.csv": (344, 8),
        "Telco-Customer-Churn.csv": (7043, 21),
        "titanic_train.csv": (891, 12),
        "titanic_test.csv": (418, 11),
        "breast_cancer_kaggle_data.csv": (569, 32),
        "wdbc.data": (569, 32),
        "Heart.csv": (303, 15),
        "SAheart_cr.csv": (462, 11),
        "Dry_Bean_Dataset.csv": (10_065, 17),
        "iris.data": (150, 5),
        "sms.tsv": (5574, 2),
    }.items(),
)
def test_public_files_keep_every_row(read, shared_data, name, shape):
    assert read((shared_data / "files" / name).read_bytes()).cells.shape == shape


@pytest.mark.parametrize(("titles", "words"), [(1, "Skipped 1 row above"), (2, "Skipped 2 rows above")])
def test_a_count_agrees_with_its_noun(read, titles, words):
    table = read("A title\n" * titles + "x,y,kind\n" + "".join(f"{n},{n % 3},a\n" for n in range(12)))
    assert words in table.warnings[0].message
