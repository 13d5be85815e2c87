"""Writes what programs rely on in a release: its OpenAPI document, its names, and pickled estimators."""

import inspect
import json
import pickle
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import typer
from scipy.sparse import csr_array

import svmd
from svmd.app.cli import cli
from svmd.app.settings import Settings

KERNELS = ("linear", "rbf", "poly", "sigmoid")
METHODS = ("predict", "decision_function", "predict_proba")


def public_names():
    """Each command's flags, the settings, and each public class's parameters and attributes."""
    commands = typer.main.get_command(cli).commands
    fitted = svmd.SVC(kernel="linear", probability=True).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    return {
        "commands": {
            name: sorted(flag for option in command.params for flag in option.opts)
            for name, command in commands.items()
        },
        "settings": sorted(f"SVMD_{name.upper()}" for name in Settings.model_fields),
        "python": {
            "svmd": sorted(svmd.__all__),
            "SVC()": list(inspect.signature(svmd.SVC).parameters),
            "SVC": [name for name in dir(fitted) if not name.startswith("_")],
        },
    }


def answers_of(estimator, rows):
    return {name: getattr(estimator, name)(rows).tolist() for name in METHODS if hasattr(estimator, name)}


def write_pickles(folder):
    random = np.random.default_rng(0)
    y = np.arange(45) % 3
    X = (random.normal(size=(45, 4)) + np.c_[y, -y, y % 2, 0 * y]).round(2)
    rows, labels = random.normal(size=(6, 4)).round(2), np.array(["ash", "elm", "oak"])[y]
    estimators = {}
    for kernel, probability in product(KERNELS, (False, True)):
        estimator = svmd.SVC(kernel=kernel, gamma=0.1, coef0=0.5, probability=probability, random_state=0)
        estimators[kernel + "-probability" * probability] = estimator.fit(X, labels)
    estimators["sparse-two-classes"] = svmd.SVC(loss="squared_hinge").fit(csr_array(X * (X > 0)), y > 0)
    estimators["landmarks"] = svmd.SVC(landmarks=12).fit(X, labels)
    for name in ("NuSVC", "LinearSVC", "SVR", "NuSVR", "LinearSVR", "OneClassSVM"):
        estimators[name] = getattr(svmd, name)().fit(X, labels if name.endswith("SVC") else X[:, 0] + y)
    folder.mkdir(exist_ok=True)
    for name, estimator in estimators.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(estimator))
    answers = {name: answers_of(estimator, rows) for name, estimator in estimators.items()}
    (folder / "answers.json").write_text(json.dumps({"rows": rows.tolist(), "answers": answers}) + "\n")


def write_interface(folder):
    with (folder / "openapi.json").open("w") as document:
        subprocess.run([Path(sys.executable).with_name("svmd"), "openapi"], stdout=document, check=True)
    (folder / "names.json").write_text(json.dumps(public_names(), indent=2) + "\n")
    write_pickles(folder / "pickles")
