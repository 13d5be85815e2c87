"""Landmark fits: beside Nystroem with SGD, beside the exact model, and on millions of rows. Needs Linux."""

import argparse
import pickle
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

import svmd
from benchmarks.measuring import PREDICTED_ROWS, SCORED_ROWS, in_fresh_process, median_seconds
from benchmarks.peaks import MB, watch_own_peak
from benchmarks.problems import COVTYPE, DEFAULT_DATA, Split, made_up_rows
from benchmarks.tables import CONVERGED_WORDS, markdown, setting

PARTS = ("peer", "whole", "exact", "millions")
LANDMARKS, PEER_ROWS = 1000, 200_000
Cells = dict[str, str]


def fit_cells(model: Any, split: Split) -> Cells:
    added_mb, start = watch_own_peak(), time.perf_counter()
    model.fit(split.X, split.y)
    seconds, added = time.perf_counter() - start, added_mb()
    return {
        "rows": f"{len(split.y):,}",
        "fit, s": f"{seconds:.2f}",
        "added peak, MB": f"{added:.0f}",
        "converged": CONVERGED_WORDS[getattr(model, "converged_", None)],
    }


def accuracy_cells(model: Any, split: Split) -> Cells:
    return {"accuracy": f"{model.score(split.X_test, split.y_test):.2%}"}


def beside_peer(peer: bool, data: Path) -> Cells:
    """The peer has the same gamma, loss and penalty."""
    split = replace(COVTYPE, rows=PEER_ROWS).load(data)
    title, model = f"svmd, {LANDMARKS:,} landmarks", svmd.SVC(C=COVTYPE.C, landmarks=LANDMARKS)
    if peer:
        gamma = 1 / (split.X.shape[1] * np.var(split.X))
        title, model = (
            f"Nystroem({LANDMARKS}) and SGDClassifier",
            make_pipeline(
                Nystroem(gamma=gamma, n_components=LANDMARKS, random_state=0),
                SGDClassifier(alpha=1 / (COVTYPE.C * PEER_ROWS), random_state=0),
            ),
        )
    return {"model": title, **fit_cells(model, split), **accuracy_cells(model, split)}


def whole_covtype(landmarks: int | None, saved: Path | None, data: Path) -> Cells:
    split = replace(COVTYPE, rows=None).load(data)
    model = pickle.loads(saved.read_bytes()) if saved else svmd.SVC(C=COVTYPE.C, landmarks=landmarks)
    cells = {} if saved else fit_cells(model, split) | accuracy_cells(model, split)
    seconds, _ = median_seconds(lambda: model.predict(split.X_test[:PREDICTED_ROWS]), 3)
    return {
        "model": "landmarks" if landmarks else "exact",
        "vectors": f"{len(model.support_):,}",
        **cells,
        "rows predicted a second": f"{PREDICTED_ROWS / seconds:,.0f}",
    }


def millions(rows: int) -> Cells:
    split, model = (
        Split(*made_up_rows(rows), *made_up_rows(SCORED_ROWS, seed=1)),
        svmd.SVC(landmarks=LANDMARKS),
    )
    cells = fit_cells(model, split) | accuracy_cells(model, split)
    return cells | {"float64 data, MB": f"{8 * split.X.size / MB:.0f}"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.landmarks", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--landmarks", type=int, default=2500, help="for the whole of covtype")
    parser.add_argument("--exact", type=Path, help="a pickled exact SVC of it, which is then only served")
    parser.add_argument("--rows", nargs="+", type=int, default=[1_000_000, 5_000_000], help="of made-up data")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    arguments = parser.parse_args()
    parts, data = arguments.parts, arguments.data
    if set(parts) != {"millions"} and (message := COVTYPE.missing_from(data)):
        parser.error(message)

    def show(rows: list[Cells]) -> None:
        print(markdown(rows), end="\n\n", flush=True)

    print(setting("scikit-learn"), end="\n\n", flush=True)
    if "peer" in parts:
        show([in_fresh_process(beside_peer, peer, data) for peer in (False, True)])
    if "whole" in parts:
        show([in_fresh_process(whole_covtype, arguments.landmarks, None, data)])
    if "exact" in parts:
        show([in_fresh_process(whole_covtype, None, arguments.exact, data)])
    if "millions" in parts:
        show([in_fresh_process(millions, rows) for rows in arguments.rows])


if __name__ == "__main__":
    main()
