import io

import numpy as np
import pandas as pd
import pytest

GAPS = [" ", "  ", "     ", "\t", "\t\t", " \t", "\t ", " \t "]
BODY = "".join(f"{i}.5 {i * 3} {i % 2}\n" for i in range(8))


def spaced(rng, rows):
    """Usually one gap, and now and then others, as in a file that was edited by hand."""
    usual, *others = rng.choice(GAPS, 3)
    share = rng.choice([0.05, 0.3, 1])
    lines = []
    for row in rows:
        gaps = [rng.choice(others) if rng.random() < share else usual for _ in row]
        line = "".join(gap + cell for gap, cell in zip(gaps, row, strict=True)).lstrip()
        lines.append(rng.choice(["", "", " "]) + line + rng.choice(["", "", " ", "\t"]))
    return lines


def numbers(rng):
    values = rng.normal(size=(rng.integers(6, 30), rng.integers(2, 6))) * 10
    form = rng.choice(["{:.2f}", "{:.18e}", "{:.0f}"])
    return [list(map(form.format, row)) for row in values]


@pytest.mark.parametrize("seed", range(4))
def test_numbers_are_read_as_numpy_reads_them(read, seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        lines = spaced(rng, numbers(rng))
        for comment in ["# checked twice, by two of us, on Monday", "#" + lines[0].strip(), ""]:
            if rng.random() < 0.2:
                lines.insert(rng.integers(1, len(lines) + 1), comment)
        if rng.random() < 0.2:
            lines[0] += " # the first"
        content = "\n".join(lines)
        cells = read(content).cells
        values = [[float(cell) for cell in row] for row in cells.rows()]
        assert values == np.loadtxt(io.StringIO(content)).tolist(), content


@pytest.mark.parametrize("seed", range(4))
def test_named_columns_are_read_as_pandas_reads_them(read, seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        rows = [[*row, rng.choice(["red", "blue", '"dark green"'])] for row in numbers(rng)]
        content = "\n".join(spaced(rng, [[*"abcde"[: len(rows[0]) - 1], "y"], *rows]))
        cells, frame = read(content).cells, pd.read_csv(io.StringIO(content), sep=r"\s+", dtype=str)
        values = [[cell.strip() for cell in row] for row in cells.rows()]
        assert (cells.columns, values) == (list(frame), frame.values.tolist()), content


@pytest.mark.parametrize("expected", [(), ["y"], ["a", "b"]])
@pytest.mark.parametrize("delimiter", [" ", "\t"])
@pytest.mark.parametrize("header", ["a b y", "a\tb\ty", "a, b, y", "My run\nColumns: a b y\n-----"])
def test_savetxt_names_its_columns_in_a_comment(read, header, delimiter, expected):
    values = np.arange(24).reshape(8, 3) / 4
    np.savetxt(file := io.StringIO(), values, delimiter=delimiter, header=header, footer="that is all")
    cells = read(file.getvalue(), expected=expected).cells
    assert (cells.columns, np.array(cells.rows(), float).tolist()) == (["a", "b", "y"], values.tolist())


@pytest.mark.parametrize(("expected", "first"), [((), "a"), (["y"], "a"), (["# a", "b"], "# a")])
@pytest.mark.parametrize("header", ["a,b,y", "a, b, y", "My run\na,b,y"])
def test_savetxt_with_commas_names_its_columns_too(read, header, expected, first):
    values = np.arange(24).reshape(8, 3) / 4
    np.savetxt(file := io.StringIO(), values[:3], delimiter=",", header=header)
    for part in (values[3:5], values[5:]):
        np.savetxt(file, part, delimiter=",", header=header, footer="that is all")
    table = read(file.getvalue(), expected=expected)
    assert table.cells.columns == [first, "b", "y"]
    assert np.array(table.cells.rows(), float).tolist() == values.tolist()
    assert any("Skipped 2 repeated headers," in warning.message for warning in table.warnings)


@pytest.mark.parametrize(
    ("content", "options", "names"),
    [
        ("#a b y\n" + BODY, {}, ["a", "b", "y"]),
        ("# a b y\n" + BODY, {"delimiter": " "}, ["a", "b", "y"]),
        ("# a,b,y\n" + BODY.replace(" ", ","), {"expected": ["a"]}, ["a", "b", "y"]),
        ("# rooms,b,y\n" + BODY.replace(" ", ","), {}, ["# rooms", "b", "y"]),
        ("#a b y\n" + BODY, {"expected": ["#a", "b"]}, ["#a", "b", "y"]),
        ("# my own data\na b y\n" + BODY, {}, ["a", "b", "y"]),
        ("# data\n" + BODY, {}, ["column_1", "column_2", "column_3"]),
        ("# my own data\n" + BODY, {"header": False}, ["column_1", "column_2", "column_3"]),
        ("# my own data\n" + BODY, {"expected": ["column_3"]}, ["column_1", "column_2", "column_3"]),
        ("# b y\n" + BODY.replace(".5", ""), {}, ["#", "b", "y"]),
        ("a b y\n" + BODY.replace("3.5", "#N/A").replace("4.5", "#ff0000"), {}, ["a", "b", "y"]),
    ],
)
def test_what_a_hash_means(read, content, options, names):
    cells = read(content, **options).cells
    assert (cells.columns, cells.height) == (names, 8)


def test_a_doubled_tab_far_down_is_found(read):
    table = read((BODY * 40).replace(" ", "\t") + "9.5\t\t7\t1\n")
    assert (table.cells.shape, table.cells.row(-1)) == ((321, 3), ("9.5", "7", "1"))
    assert "delimiter=tab" in table.warnings[0].message


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("a\tb\ty\n1\t\t0\n2\t5\t1\n", ("1", None, "0")),
        ("a\tb\ty\n1\t\t0\n\t5\t1\n", ("1", None, "0")),
        ("1\t\t4\t0\n2\t\t5\t1\n", ("1", None, "4", "0")),
        ("\ta\ty\n0\t4\t\n1\t5\t\n", ("0", "4", None)),
        ("full name\tage\nAnn Lee\t3\nBo Ek\t4\n", ("Ann Lee", "3")),
        ("1 200\t0\n3 450\t1\n", ("1 200", "0")),
        ("12 kg\t0\n15 kg\t1\n", ("12 kg", "0")),
        ("2024-01-05 10:00\t0\n2024-01-06 11:00\t1\n", ("2024-01-05 10:00", "0")),
        ("n\ttag\n1\t#sale\n2\tnone\n", ("1", "#sale")),
    ],
)
def test_tab_separated_cells_keep_their_gaps_and_spaces(read, content, row):
    assert read(content).cells.row(0) == row
