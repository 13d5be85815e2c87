import io

import numpy as np
import pandas as pd
import pytest

from svmd.app.data.tables.serialization import table_from_parts, table_to_parts
from svmd.app.datasets.description import describe_columns

RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame({"size": RNG.normal(size=900).round(3), "label": np.repeat(["a", "b"], 450)})
FRAMES = {
    "sampled": WHOLE.sample(40, random_state=0),
    "bootstrapped": WHOLE.head(30).sample(60, replace=True, random_state=0),
    "joined": pd.concat([WHOLE.head(25), WHOLE.tail(25).reset_index(drop=True)]),
    "filtered": WHOLE[WHOLE["size"] > 1.5],
}


def to_xlsx(frame):
    frame.to_excel(file := io.BytesIO())
    return file.getvalue()


def reread(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()))


WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "tsv": lambda frame: frame.to_csv(sep="\t"),
    "xlsx": to_xlsx,
    "saved thrice": lambda frame: reread(reread(frame)).to_csv(),
    "parquet": lambda frame: reread(frame).to_parquet(),
    "json": lambda frame: reread(frame).to_json(orient="records"),
    "reset": lambda frame: frame.reset_index().to_csv(index=False),
    "row.names": lambda frame: frame.to_csv(index_label="row.names"),
    "two levels": lambda frame: frame.set_index(np.arange(len(frame)) // 9, append=True).to_csv(),
}


def kinds(table):
    return {summary.name: summary.kind for summary in describe_columns(table)[0]}


def features(table):
    return [name for name, kind in kinds(table).items() if kind != "identifier"]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("writer", WRITERS)
def test_what_pandas_saves_of_an_index_is_no_feature(read, writer, frame):
    table = read(WRITERS[writer](FRAMES[frame]), expected=["label"])
    stored = table_from_parts(table_to_parts(table))
    assert (features(stored), table.n_rows) == (["size", "label"], len(FRAMES[frame]))


@pytest.mark.parametrize("names", [["405", "12", "731", "88"], ["12", "7", "12.1", "9"], list("pqrs")])
@pytest.mark.parametrize(("header", "sep"), [('"","size","label"', ","), ('"size" "label"', " ")])
def test_row_names_from_r(read, header, sep, names):
    rows = [sep.join([f'"{name}"', f"{row}.5", f'"{"ab"[row % 2]}"']) for row, name in enumerate(names)]
    assert features(read("\n".join([header, *rows]), expected=["label"])) == ["size", "label"]


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        *[
            (f"{name},size,label", "identifier")
            for name in ("X", "V1", "_c0", "column0", "...1", "Unnamed..0")
        ],
        *[
            (names, "numeric")
            for names in ("X,Y,label", "V1,V2,label", "column_1,column_2,label", "x,w,label")
        ],
        (None, "numeric"),
    ],
)
def test_a_made_up_name_is_an_index_unless_it_is_one_of_a_series(read, header, kind):
    rows = FRAMES["sampled"].to_csv(header=False)
    assert next(iter(kinds(read(f"{header}\n{rows}" if header else rows)).values())) == kind


@pytest.mark.parametrize(
    ("index", "kind"),
    [
        (RNG.uniform(1, 9, 40).round(1), "numeric"),
        (pd.date_range("2024-01-01", periods=40), "date"),
        (["north", "south"] * 20, "categorical"),
    ],
)
def test_an_unnamed_column_of_other_values_is_kept(read, index, kind):
    assert kinds(read(FRAMES["sampled"].set_axis(index).to_csv()))["column_1"] == kind


def test_a_grade_named_index_is_kept(read):
    content = FRAMES["sampled"].set_axis(RNG.integers(0, 6, 40)).to_csv(index_label="index")
    assert kinds(read(content))["index"] == "numeric"
