"""How often drift is reported between random halves of a file, and what is found when the rows did change."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from benchmarks.problems import DEFAULT_DATA
from benchmarks.tables import markdown
from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.table import FileOptions, SparseTable
from svmd.app.diagnostics.drift.schemas import Drift, DriftFileRequest
from svmd.app.http.uploads import Upload
from svmd.app.local.training import train_file
from svmd.app.settings import Settings
from svmd.app.training.schemas import TrainFileRequest

SIZES = (100, 1000, 10_000)  # of the training rows and of a batch, as far as half the file allows
MAX_FOLDED = 1000  # larger models have no folds, to save time
REGRESSION = {"task": "regression"}
BIKES = REGRESSION | {"target": "cnt", "ignore": ["instant", "casual", "registered"]}
FILES: dict[str, dict[str, Any]] = {
    "Dry_Bean_Dataset.csv": {"target": "Class"},
    "Heart.csv": {"target": "AHD"},
    "Raisin_Dataset.xlsx": {"target": "Class"},
    "SAheart_cr.csv": {"target": "chd"},
    "Telco-Customer-Churn.csv": {"target": "Churn"},
    "adult.data": {"target": "column_15"},
    "ames_train.csv": REGRESSION | {"target": "SalePrice"},
    "bank.csv": {"target": "y"},
    "breast_cancer_kaggle_data.csv": {"target": "diagnosis"},
    "credit-g.arff": {"target": "class"},
    "day.csv": BIKES,
    "heart_scale": {},
    "hour.csv": BIKES,
    "insurance.csv": REGRESSION | {"target": "charges"},
    "parkinsons_updrs.data": REGRESSION | {"target": "total_UPDRS"},
    "penguins.csv": {"target": "species"},
    "sms.tsv": {"target": "column_1"},
    "titanic_train.csv": {"target": "Survived"},
    "vehicle.scale": {},
    "wdbc.data": {"task": "anomaly"},
    "winequality-red.csv": {"target": "quality"},
}

Rows = pl.DataFrame | pl.Series  # a table's cells, or the lines of a LIBSVM file


def read(path: Path) -> Rows:
    table = read_file(path, path.name, FileOptions(), Settings())
    return pl.Series(path.read_text().splitlines()) if isinstance(table, SparseTable) else table.cells


def checker(rows: Rows, folder: Path, **options: Any) -> Callable[[Rows], Drift]:
    def upload(rows: Rows) -> dict[str, Any]:
        path = folder / "rows"
        if isinstance(rows, pl.Series):
            path.write_text("\n".join(rows))
            return {"file": Upload(path, None, temporary=False)}
        rows.write_csv(path)
        return {"file": Upload(path, None, temporary=False), "header": True}

    model = train_file(
        TrainFileRequest(**upload(rows), **options), Settings(), lambda _: None, lambda _: None
    )
    return lambda batch: model.drift(DriftFileRequest(**upload(batch)))


def random_halves(rows: Rows, options: dict[str, Any], seed: int, folder: Path) -> Iterator[Drift]:
    first, second = np.array_split(np.random.default_rng(seed).permutation(len(rows)), 2)
    sizes = sorted({min(size, len(second)) for size in SIZES})
    for size in sizes:
        folds = {"folds": 3} if seed % 2 and size <= MAX_FOLDED else {}
        check = checker(rows[np.sort(first[:size])], folder, **options, **folds)
        yield from (check(rows[second[:n_rows]]) for n_rows in sizes)


def real_shifts(files: Path, folder: Path) -> Iterator[tuple[str, Drift]]:
    telco = pl.read_csv(files / "Telco-Customer-Churn.csv", infer_schema=False).sample(
        fraction=1, shuffle=True, seed=0
    )
    check, rest = checker(telco[:3500], folder, target="Churn", folds=3), telco[3500:]
    left, stayed = (rest.filter(Churn=answer) for answer in ("Yes", "No"))
    yield "Telco, 70% churners", check(pl.concat([left[:700], stayed[:300]]))
    yield "Telco, charges / 100", check(rest[:1000].with_columns(pl.col("MonthlyCharges").cast(float) / 100))
    bikes = pl.read_csv(files / "hour.csv", infer_schema=False)
    first, second = (bikes.filter(pl.col("dteday").str.contains(year)) for year in ("2011", "2012"))
    yield "bikes, 2012", checker(first, folder, **BIKES)(second)
    undated = BIKES | {"ignore": ["instant", "casual", "registered", "dteday"]}
    yield "bikes, 2012, without the date", checker(first, folder, **undated)(second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA.parent / "files")
    parser.add_argument(
        "--seeds", type=int, default=2, help="how many splits of each file; odd ones have folds"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        for title, drift in real_shifts(arguments.data, Path(folder)):
            print(f"{title}: {'drifted' if drift.drifted else 'not drifted'}")
            for each in (*drift.columns[:4], drift.predictions):
                print(f"  {'!' if each.drifted else ' '} {each.distance:.2f} {each.summary}")
        alarms = {}
        for name, options in FILES.items():
            rows, seeds = read(arguments.data / name), range(arguments.seeds)
            alarms[name] = [
                each.drifted for seed in seeds for each in random_halves(rows, options, seed, Path(folder))
            ]
    alarms["all"] = [alarm for found in alarms.values() for alarm in found]
    print(
        markdown(
            [
                {"file": name, "checks": str(len(found)), "alarms": str(sum(found))}
                for name, found in alarms.items()
            ]
        )
    )


if __name__ == "__main__":
    main()
