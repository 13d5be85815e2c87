"""The ranking of ten families over public files, beside that of Caruana and Niculescu-Mizil (2006).

    python -m benchmarks.ranking FOLDER RESULTS

Each file's comparison is kept in RESULTS and is not made again, so an interrupted run resumes.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any, get_args

import numpy as np
from scipy.stats import rankdata, spearmanr

from benchmarks.service import Service, live_service
from svmd.app.training.comparison.schemas import FamilyName

PAPER_ORDER: tuple[str, ...] = get_args(FamilyName)
METRICS = ("accuracy", "f1", "auc", "log_loss")
# One copy of each labelled data set, with its target, smallest first.
TARGETS = {
    "iris.data": "column_5",
    "heart_scale": None,
    "Heart.csv": "AHD",
    "penguins.csv": "species",
    "SAheart_cr.csv": "chd",
    "breast_cancer_kaggle_data.csv": "diagnosis",
    "vehicle.scale": None,
    "titanic_train.csv": "Survived",
    "Raisin_Dataset.xlsx": "Class",
    "credit-g.arff": "class",
    "winequality-red.csv": "quality",
    "bank.csv": "y",
    "sms.tsv": "column_1",
    "Telco-Customer-Churn.csv": "Churn",
    "Dry_Bean_Dataset.csv": "Class",
    "adult.data": "column_15",
}


def compare(service: Service, path: Path, seed: int = 0) -> dict[str, Any]:
    target, started = TARGETS[path.name], time.perf_counter()
    job = service.post(
        "/compare/file?wait=3600",
        files={"file": (path.name, path.read_bytes())},
        data={"seed": seed} | ({"target": target} if target else {}),
    )
    return {"seconds": time.perf_counter() - started, **job["comparison"]}


def ranks(comparison: dict[str, Any], metric: str) -> Any:
    """In the paper's order. Ties share their mean rank, and a family without scores comes last."""
    scores = {family["name"]: family["scores"] for family in comparison["families"]}
    sign = 1 if metric == "log_loss" else -1
    return rankdata([sign * scores[name][metric] if scores[name] else np.inf for name in PAPER_ORDER])


def tables(comparisons: dict[str, dict[str, Any]]) -> str:
    by_metric = {
        metric: np.array([ranks(each, metric) for each in comparisons.values()]) for metric in METRICS
    }
    means = np.array([each.mean(axis=0) for each in by_metric.values()])
    overall = means.mean(axis=0)
    lines = [
        table_row("family", "paper", "here", "mean rank", "by accuracy", "by F1", "by AUC", "by log loss"),
        "|---" * 8 + "|",
    ]
    for place, at in enumerate(np.argsort(overall, kind="stable"), 1):
        figures = (f"{rank:.1f}" for rank in (overall[at], *means[:, at]))
        lines.append(table_row(f"`{PAPER_ORDER[at]}`", at + 1, place, *figures))
    agreement = spearmanr(overall, range(len(PAPER_ORDER))).statistic
    lines += [
        f"\nOver {len(comparisons)} files, the rank correlation with the paper's order is {agreement:.2f}.\n",
        table_row("file", "rows", "most accurate", "its accuracy", "the SVM's", "the SVM's rank", "seconds"),
        "|---" * 7 + "|",
    ]
    for name, comparison in comparisons.items():
        best = comparison["families"][0]
        svm = next(family for family in comparison["families"] if family["name"] == "svm")
        accuracies = (
            f"{each['scores']['accuracy']:.3f}" if each["scores"] else "none" for each in (best, svm)
        )
        rows, seconds = f"{comparison['n_rows']:,}", f"{comparison['seconds']:.0f}"
        lines.append(table_row(name, rows, f"`{best['name']}`", *accuracies, svm["rank"], seconds))
    return "\n".join(lines)


def table_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds the files")
    parser.add_argument("results", type=Path, help="a folder for each file's comparison")
    parser.add_argument("--files", nargs="+", choices=TARGETS, default=list(TARGETS), metavar="NAME")
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    kept = {name: arguments.results / f"{name}.json" for name in arguments.files}
    with live_service() as service:
        for name, path in kept.items():
            if not path.exists():
                print(f"Comparing on {name}", file=sys.stderr)
                path.write_text(json.dumps(compare(service, arguments.folder / name)))
    print(tables({name: json.loads(path.read_text()) for name, path in kept.items()}))


if __name__ == "__main__":
    main()
