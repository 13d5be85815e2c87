import csv
import io

import openpyxl
import pytest

LISTS = {
    "mixed": ["Hi, call me", "ok", "Win, win, win; now", "# 1 offer", "Total, 5", "Source: me"],
    "a comma each": ["Hi, call me", "Hi, are you in", "Sorry, later", "Yes, do"],
    "tight commas": ["ok then,see you", "no way,not today", "win 1,000 now"],
    "even words": ["call me now", "see you soon", "win big cash"],
    "stray quotes": ['"open the door', "it is 5, or so", 'said he"', '"Hi" I said'],
    "the name in a line": ["send a message", "message me", "sorry, message, later", "message"],
    "a tab and wide gaps": ["see  you\tthere", "not now", "fine.  Bye"],
    "one line": ["Hello, how are you"],
}


@pytest.mark.parametrize("header", ["", "Message\n"])
@pytest.mark.parametrize("kind", LISTS)
def test_each_line_is_read_whole(read, kind, header):
    table = read(header + "\r\n".join(LISTS[kind]), expected=["message"], text_column="message")
    assert table.cells["message"].to_list() == LISTS[kind]
    assert [warning.code for warning in table.warnings] == ([] if header else ["lines_read_whole"])


@pytest.mark.parametrize("header", [[], ["message"]])
def test_one_column_from_a_csv_writer_is_unquoted(read, header):
    texts = ["Hi, you", 'a "b"', "two\nlines", "plain"]
    csv.writer(file := io.StringIO()).writerows([text] for text in header + texts)
    assert (
        read(file.getvalue(), expected=["message"], text_column="message").cells["message"].to_list() == texts
    )


@pytest.mark.parametrize(
    ("content", "column", "shape"),
    [
        ('id,message\n1,"Hi, you"\n2,ok\n', "message", (2, 2)),
        ("id, message\n1, call me\n2, ok\n", "message", (2, 2)),
        ("Export\nid;message\n1;Hi, you\n2;ok\n", "message", (2, 2)),
        ('"id" "message"\n1 "Hi, you"\n2 "ok then"\n', "message", (2, 2)),
        ("id,body\n1,call me\n2,not now\n", "message", (2, 2)),
        ("ham\tHi, you\nham\tok\nspam\twin now\n", "column_2", (3, 2)),
        ('ham,"Hi, you"\nham,ok\nspam,win now\n', "column_2", (3, 2)),
        ("ham,see you\n", "column_2", (1, 2)),
        ("see you,ham\n", "column_1", (1, 2)),
        ("ok,see you\n", "column_1", (1, 1)),
        ("see you,bye\n", "column_2", (1, 1)),
        ("ok,see you\nno,not now\nyes,call me\n", "column_1", (3, 1)),
        ("back in &lt;5&gt; mins\n", "column_2", (1, 1)),
        ("Hi, you\nok\nwin now, or never\n", "column_2", (3, 1)),
    ],
)
def test_a_table_is_still_a_table(read, content, column, shape):
    assert read(content, expected=[column], text_column=column).cells.shape == shape


def test_a_quotation_among_plain_lines_keeps_its_marks(read):
    lines = ["Hi, you", '"To be, or not"', "see  you"]
    assert read("\n".join(lines), expected=["t"], text_column="t").cells["t"].to_list() == lines


def test_options_settle_what_is_a_list(read):
    content = "a,b\nc,d\ne,f\n"
    assert read(content, delimiter="\n").cells.rows() == [("a,b",), ("c,d",), ("e,f",)]
    assert read(content, expected=["t"], text_column="t", delimiter="\n", header=True).cells[
        "t"
    ].to_list() == [
        "c,d",
        "e,f",
    ]
    assert read(
        "Hi, you\nno, me\n", expected=["t"], text_column="t", delimiter=",", header=False
    ).cells.shape == (2, 2)


def test_a_sheet_of_texts_keeps_its_first_row(read):
    book = openpyxl.Workbook()
    for text in LISTS["mixed"]:
        book.active.append([text])
    book.save(file := io.BytesIO())
    assert (
        read(file.getvalue(), expected=["message"], text_column="message").cells.to_series().to_list()
        == LISTS["mixed"]
    )
