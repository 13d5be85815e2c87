"""Seeded files with the faults that real ones have, and with their rarest feature near the end."""

import gzip
import io
import json
from datetime import datetime
from decimal import Decimal
from random import Random

import pyarrow as pa
from pyarrow import parquet

NAMES = ["size", "city", "day", "note"]
CITIES = ["Oslo", "Rome", "Kyiv"]
WORDS = ["good", "bad", "late", "cheap", "fine"]


def _some(random, usual, odd, n_rows):
    """A column of `usual()` values, a few of which are taken from `odd`."""
    column = [usual() for _ in range(n_rows)]
    for value in random.sample(odd, random.randint(0, min(3, len(odd)))):
        for _ in range(random.randint(1, 2)):
            column[random.randrange(n_rows // 2, n_rows)] = value
    return column


def _text_rows(random, n_rows):
    size = random.choice(["{}", "{}", "{}.250", "{},250", "{}.5", "{} kg"])
    day = random.choice(["2024-01-0{}", "2024-01-0{}", "0{}/02/2024", "0{}.02.2024"])
    odd_notes = ["", "two\nlines", 'a "b"', "=sum", "x, y; z", "x^ café", "\n\n#1\n"]
    columns = [
        _some(
            random, lambda: size.format(random.randint(1, 9)), ["", "?", "abc", "2,5", "900", "3 lb"], n_rows
        ),
        _some(random, lambda: random.choice(CITIES), ["", "Bern", "Lima", "Köln", "Pune"], n_rows),
        _some(random, lambda: day.format(random.randint(1, 9)), ["", "25/02/2024", "45323", "soon"], n_rows),
        _some(random, lambda: " ".join(random.sample(WORDS, 2)), odd_notes, n_rows),
    ]
    return list(zip(*columns, strict=True))


def _encoded(random, text):
    text = text.replace("\n", random.choice(["\n", "\n", "\r\n", "\r"]))
    data = text.encode(random.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if random.random() < 0.2 else data


def _with_extra_lines(random, lines, extras):
    for extra in random.sample(extras, random.randint(0, 2)):
        lines.insert(random.randrange(len(lines) // 2, len(lines)), extra)
    return lines


def delimited(random: Random, n_rows=24):
    mark = random.choice(",;\t|")

    def line(cells):
        needs_quotes = set(f'{mark}"\n').intersection
        return mark.join(
            '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells
        )

    rows = _text_rows(random, n_rows)
    extras = ["", line(NAMES), "# checked", line(rows[0][:3]), line(rows[0][:3]) + f'{mark}"open']
    body = _with_extra_lines(random, list(map(line, rows)), extras)
    top = random.choice([[], [], ["Sales by city", ""], [f"sep={mark}"]])
    header = random.choice([[NAMES], [NAMES], [NAMES, ["(kg)", "", "", ""]], [[*NAMES, ""]], []])
    foot = random.choice([[], [line(["Total", "120", "", ""])], ["", "Source: a survey"]])
    if header and not header[0][-1]:
        body = [*(each + mark for each in body[:-1]), body[-1] + mark + random.choice(["", "late"])]
    return _encoded(random, "\n".join([*top, *map(line, header), *body, *foot]) + random.choice(["", "\n"]))


def whitespace(random: Random, n_rows=24):
    gaps = random.choice([[" "], ["\t"], ["\t", "\t", "\t", " "], ["   "]])
    rows = [random.choice(gaps).join(str(random.randint(1, 99) / 10) for _ in "abc") for _ in range(n_rows)]
    rows = _with_extra_lines(random, rows, ["", "# a note", "1 2 3 # checked"])
    return _encoded(random, "\n".join([*random.choice([[], ["# made by a script", "# a b c"]]), *rows]))


def messages(random: Random, n_rows=24):
    odd = random.choice([["", '"good\nand\nbad"', '"fine, ""cheap"""'], ["", 'a 5" nail', "x^ good", "zzz"]])
    texts = _some(random, lambda: " ".join(random.sample(WORDS, 3)), odd, n_rows)
    return _encoded(random, "\n".join([*random.choice([[], ["note"], ["Reviews", "", "note"]]), *texts]))


def json_lines(random: Random, n_rows=24):
    rows = [dict(zip(NAMES, row, strict=True)) for row in _text_rows(random, n_rows)]
    sizes = _some(random, lambda: random.randint(1, 9), [None, 2.5, "3", "abc", 2**70], n_rows)
    usual = random.choice([1, None, [], {"a": 1}])
    extras = _some(random, lambda: usual, [2**63, -1, 0.5, True, "x", [1.5, 2], {"b": [None, 1]}], n_rows)
    for row, size, extra in zip(rows, sizes, extras, strict=True):
        row |= {"size": size} if extra is None else {"size": size, "^extra$": extra}
    if random.random() < 0.3:
        rows[-1]["City "] = rows[-1].pop("city")
    if random.random() < 0.2:
        return _encoded(random, json.dumps(random.choice([rows, {"rows": rows}]), indent=1))
    lines = [json.dumps(row, indent=random.choice([None, None, 1]), ensure_ascii=False) for row in rows]
    return _encoded(random, "\n".join(_with_extra_lines(random, lines, ["", "// a note", "", "", "", "{]"])))


def typed(random: Random, n_rows=24):
    def column(usual, odd, kind=None):
        return pa.array(_some(random, lambda: usual, odd, n_rows), kind)

    moment, zone = datetime(2024, 1, 2, 3), random.choice(["Europe/Oslo", "+05:30", None])  # noqa: DTZ001
    _, cities, _, notes = zip(*_text_rows(random, n_rows), strict=True)
    columns = {
        "size": pa.array(_some(random, random.random, [None, 900, float("inf")], n_rows), pa.float32()),
        "city": pa.array(cities).dictionary_encode(),
        "day": column(moment, [None], pa.timestamp("ms", zone)),
        "note": notes,
        "id": column(7, [None, 2**64 - 1], pa.uint64()),
        "bytes": column(b"a", [None, b"\xff"]),
        "price": column(Decimal("1.50"), [None]),
        "^tags$": column(["a"], [None, []]),
        "point": column({"x": 1.5, "at": moment}, [None]),
        "counts": column([("a", 1)], [None], pa.map_(pa.string(), pa.int8())),
        "key": column(bytes(range(128, 144)), [None], pa.binary(16)).cast(pa.uuid()),
    }
    parquet.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=random.choice([1, 5, 100]))
    return gzip.compress(file.getvalue()) if random.random() < 0.2 else file.getvalue()


def vectors(random: Random, n_rows=24):
    usual = random.choice(["[1.5 2]", "[1.5 2]", "[1.5 2]", "many"])
    cells = _some(random, lambda: usual, ["", "[nan nan]", "few", "[1 2 3]", "[900 1]"], n_rows)
    return _encoded(random, "id,point\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells)))


def libsvm(random: Random, n_rows=24):
    labels = _some(random, lambda: random.choice(["+1", "-1"]), ["1.0", "1", "0.50", "0.5"], n_rows)
    pairs = _some(random, lambda: f"1:{random.random():.2f} 2:1", ["", "0:1", "qid:3 2:90", "7:1"], n_rows)
    rows = pairs if random.random() < 0.3 else list(map("{} {}".format, labels, pairs))
    return _encoded(random, "\n".join(_with_extra_lines(random, rows, ["", "# a note"])) + "\n\n\n")


def arff(random: Random, n_rows=24):
    header = "@relation r\n@attribute a numeric\n@attribute b numeric\n@attribute c numeric\n@data\n"
    odd = ["?,1,2", "{1 5}", "1,2,3,{0.5}", "% a note", "", "900,1,1", "1,2"]
    return _encoded(
        random, header + "\n".join(_some(random, lambda: f"{random.random():.3f},1,2", odd, n_rows))
    )
