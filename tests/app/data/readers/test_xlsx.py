from datetime import date, datetime, time

import openpyxl
import polars as pl
import psutil
import pytest

from svmd.app.data.readers.xlsx import read_xlsx
from svmd.app.data.tables.table import FileOptions
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

NAMES = ["size", "price", "sold", "label"]
ROWS = [(10 + i, i + 0.5, date(2024, 1, i + 1), ["no", "yes"][i % 2]) for i in range(8)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def read(book, expected=(), limits=None, **options):
        book.save(tmp_path / "file")
        return read_xlsx(tmp_path / "file", FileOptions(**options), Settings(**limits or {}), expected)

    return read


@pytest.mark.parametrize(
    ("rows", "warnings"),
    [
        ([NAMES, *ROWS], []),
        ([[], *[(None, None, *row) for row in (NAMES, *ROWS)]], []),
        ([["Flats sold"], ["Year", 2024], [], NAMES, *ROWS], ["title_skipped"]),
        ([NAMES, *ROWS[:3], [], [" "], *ROWS[3:]], ["empty_rows_skipped"]),
        ([NAMES, ["m²", "EUR"], *ROWS, ["Total", 32]], ["units_skipped", "total_skipped"]),
        ([NAMES, *ROWS, [], ["Source: our survey"]], ["notes_skipped"]),
        ([NAMES, *ROWS, ["Source: our survey"]], ["notes_skipped"]),
        ([NAMES, *ROWS, ["Total", 108], ["Average", 13.5]], ["total_skipped"]),
        ([NAMES, *ROWS[:3], [name.title() for name in NAMES], *ROWS[3:]], ["header_repeated"]),
    ],
)
def test_what_surrounds_the_table_is_left_out(read, rows, warnings):
    table = read(workbook(Data=rows))
    assert (table.cells.columns, table.cells.rows()) == (NAMES, ROWS)
    assert table.cells.dtypes == [pl.Int64, pl.Float64, pl.Date, pl.String]
    assert [warning.code for warning in table.warnings] == warnings


def test_cells_keep_their_types(read):
    noon = datetime.combine(date(2024, 5, 6), time(12))
    rows = [
        ["mixed", "flag", "when", "code", 2024],
        [1.234, True, noon, "007", 1],
        ["1.234", None, noon.date()],
    ]
    table = read(workbook(Data=rows), header=True)
    assert table.cells.to_dict(as_series=False) == {
        "mixed": ["1.234", "1.234"],
        "flag": [True, None],
        "when": [noon, noon.replace(hour=0)],
        "code": ["007", None],
        "2024": [1, None],
    }
    assert {name: numbers.to_list() for name, numbers in table.numbers.items()} == {"mixed": [1.234, None]}


def test_a_sheet_without_a_header_keeps_its_first_row(read):
    table = read(workbook(Data=ROWS))
    assert (table.has_header, table.cells.rows()) == (False, ROWS)


def test_a_cell_merged_downwards_fills_its_rows(read):
    book = workbook(Data=[NAMES, *ROWS])
    book["Data"].merge_cells("D2:D4")
    assert read(book).cells["label"].to_list()[:4] == ["no", "no", "no", "yes"]


def test_the_sheet_is_chosen_by_name_by_number_or_by_what_it_holds(read):
    book = workbook(Empty=[], Cover=[["About"], ["Flats"]], Data=[NAMES, *ROWS], Rates=[["a", "b"], [1, 2]])
    table = read(book)
    assert table.cells.columns == NAMES
    assert "Read sheet 'Data'" in table.warnings[0].message
    for chosen in (read(book, ["b"]), read(book, sheet="rates"), read(book, sheet="4")):
        assert chosen.cells.rows() == [(1, 2)]
    with pytest.raises(ProblemError, match="Did you mean 'Rates'"):
        read(book, sheet="Rate")
    with pytest.raises(ProblemError, match="no data rows"):
        read(book, sheet="Empty")


def test_one_far_cell_is_refused_as_too_large(read):
    book = workbook(Data=[NAMES, *ROWS])
    book["Data"]["XFD1048576"] = "stray"
    with pytest.raises(ProblemError, match="stray cell") as refusal:
        read(book)
    assert refusal.value.problem.status == 413


def test_memory_is_bounded_without_rlimit_as(read, tmp_path, monkeypatch):
    """As on macOS. The sheet's 20 million cells take 640 MB, which the system grants."""
    (tmp_path / "sitecustomize.py").write_text("import resource\ndel resource.RLIMIT_AS\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    limits, book = {"max_expanded_bytes": 1 << 20}, workbook(Data=[NAMES, *ROWS])
    assert read(book, limits=limits).cells.shape == (8, 4)
    book["Data"].cell(20_000, 1000, "stray")
    before = set(psutil.Process().children())
    with pytest.raises(ProblemError, match="takes more than 1,048,576 bytes once opened"):
        read(book, limits=limits)
    assert set(psutil.Process().children()) <= before


def test_a_sheet_that_takes_too_long_is_refused(read, monkeypatch):
    monkeypatch.setattr("svmd.app.data.readers.workbook.MAX_SECONDS", 0)
    monkeypatch.setattr("svmd.app.memory.CHECK_SECONDS", 0)
    with pytest.raises(ProblemError, match="could not be read in 0 seconds"):
        read(workbook(Data=[NAMES, *ROWS]))


def test_a_second_header_in_another_order_is_refused(read):
    with pytest.raises(ProblemError, match="sheet row 10, in another order"):
        read(workbook(Data=[NAMES, *ROWS, NAMES[::-1], ROWS[0][::-1]]))


def test_too_many_columns_are_refused(read):
    with pytest.raises(ProblemError, match="more than 3 columns"):
        read(workbook(Data=[NAMES, *ROWS]), limits={"max_columns": 3})


def test_a_damaged_workbook_is_refused(tmp_path):
    path = tmp_path / "file"
    workbook(Data=[NAMES, *ROWS]).save(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ProblemError, match="damaged"):
        read_xlsx(path, FileOptions(), Settings())


def test_a_public_workbook_keeps_every_row(shared_data):
    table = read_xlsx(shared_data / "files" / "Raisin_Dataset.xlsx", FileOptions(), Settings())
    assert table.cells.shape == (900, 8)
