"""Reads and writes the model file of LIBSVM (Chang and Lin 2011), in LIBSVM's own conventions.

The machine for the classes i < j, in the file's order, gives Σ coefficient·K − rho, which is positive for i.
svmd sorts the classes, and a machine is positive for its later class. Regression and one class have one
machine, and their files say that they have two classes but list none.
"""

import io
import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import comb
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from svmd.app.errors import quote
from svmd.app.models.exchange.errors import ByteBudget, check_class_count, invalid_file, require
from svmd.app.settings import Settings
from svmd.solver.kernels.functions import KERNELS, Kernel, make_kernel
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import machines_by_class

SVM_TYPES = {  # each one's task
    "c_svc": "classification",
    "nu_svc": "classification",
    "one_class": "anomaly",
    "epsilon_svr": "regression",
    "nu_svr": "regression",
}
KERNEL_TYPES = {"linear": "linear", "polynomial": "poly", "rbf": "rbf", "sigmoid": "sigmoid"}
KEYS = (
    *("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv"),
    *("rho", "label", "probA", "probB", "prob_density_marks", "nr_sv"),
)
PROBABILITY_KEYS = ("probA", "probB", "prob_density_marks")  # what svm-train -b 1 adds
INTEGERS = range(-(1 << 31), 1 << 31)  # C's int
MAX_MAGNITUDE = 1e100
OUT_OF_RANGE = f"is not finite, or is beyond {MAX_MAGNITUDE:g}"
NUMBER_BYTES, ROW_BYTES, ENTRY_BYTES = 32, 128, 32  # a number as text; a vector and an entry in memory
ENTRY = re.compile(rb"(?<!\S)\d{1,10}:[^\s:]+")


@dataclass(frozen=True)
class Classes:
    labels: list[int]
    counts: Indices  # how many of the vectors each class has
    sigmoids: tuple[Floats, Floats] | None  # probA and probB: j has the log-odds A·value + B against i


@dataclass(frozen=True)
class ModelFile:
    svm_type: str
    kernel: Kernel
    rho: Floats
    coefficients: Floats  # (vectors, classes − 1): y·α against each other class
    vectors: csr_array  # a column's position is its feature's number
    classes: Classes | None = None
    unused_keys: tuple[str, ...] = ()  # lines for probabilities that svmd does not give


def write_model_file(model: ModelFile) -> bytes:
    kernel, vectors = model.kernel, model.vectors
    header: dict[str, Any] = {
        "svm_type": model.svm_type,
        "kernel_type": next(word for word, name in KERNEL_TYPES.items() if name == kernel.name),
        **{key: getattr(kernel, key) for key in KEYS if key in kernel.parameters},
        "nr_class": model.coefficients.shape[1] + 1,
        "total_sv": vectors.shape[0],
        "rho": model.rho,
    }
    if classes := model.classes:
        sigmoids = dict(zip(("probA", "probB"), classes.sigmoids or (), strict=False))
        header |= {"label": classes.labels, **sigmoids, "nr_sv": classes.counts}
    lines = [" ".join(map(str, [key, *np.ravel(value).tolist()])) for key, value in header.items()] + ["SV"]
    for coefficients, (start, stop) in zip(model.coefficients + 0.0, pairwise(vectors.indptr), strict=True):
        numbers, values = vectors.indices[start:stop].tolist(), vectors.data[start:stop].tolist()
        lines.append(" ".join([*map(str, coefficients.tolist()), *map("{}:{}".format, numbers, values)]))
    return "\n".join([*lines, ""]).encode()


def read_model_file(data: bytes, settings: Settings) -> ModelFile:
    file = io.BytesIO(data)
    header = _Header(file, settings)
    require((svm_type := header.word("svm_type")) in SVM_TYPES, f"there is no svm_type {quote(svm_type)}")
    kernel, (n_classes,) = _kernel(header), header.integers("nr_class", 1)
    (total,), classes = header.integers("total_sv", 1), None
    if SVM_TYPES[svm_type] == "classification":
        classes = _classes(header, n_classes, total, settings)
    else:
        has_none = n_classes == 2 and not header.keys() & {"label", "nr_sv"}
        require(has_none, f"it lists classes, which a model of {svm_type} does not have")
    rho = header.floats("rho", comb(n_classes, 2))
    unused_keys = () if classes else tuple(key for key in PROBABILITY_KEYS if key in header)

    require(data.endswith(b"\n"), "its last line has no end, so it may have been cut short")
    found = data.rstrip().count(b"\n", file.tell() - 1)
    require(found == total, f"total_sv is {total:,}, but {found:,} lines follow SV")
    size = total * (ROW_BYTES + 8 * n_classes) + data.count(b":") * ENTRY_BYTES
    ByteBudget(settings.max_expanded_bytes).reserve(size)
    coefficients, vectors = _vectors(file, total, n_classes - 1, len(header) + 2, settings)
    return ModelFile(svm_type, kernel, rho, coefficients, vectors, classes, unused_keys)


class _Header(dict[str, list[str]]):
    def __init__(self, file: io.BytesIO, settings: Settings) -> None:
        longest = NUMBER_BYTES * (settings.max_classes + 2) ** 2
        while (words := file.readline(longest).decode(errors="replace").split()) != ["SV"]:
            require(words, f"line {len(self) + 1} is empty, and there has been no line that says SV")
            key, *values = words
            require(key in KEYS, f"line {len(self) + 1} starts with {quote(key)}, which LIBSVM never writes")
            require(key not in self, f"{key} is given twice")
            self[key] = values

    def word(self, key: str) -> str:
        return str(self._values(key, 1, str)[0])

    def integers(self, key: str, count: int) -> list[int]:
        values = self._values(key, count, int)
        require(all(value in INTEGERS for value in values), f"{key} does not fit in 32 bits")
        return values

    def floats(self, key: str, count: int) -> Floats:
        values = np.array(self._values(key, count, float))
        require((np.abs(values) <= MAX_MAGNITUDE).all(), f"{key} {OUT_OF_RANGE}")
        return values

    def _values(self, key: str, count: int, read: Callable[[str], Any]) -> list[Any]:
        require(key in self, f"it has no line for {key}")
        require(len(self[key]) == count, f"{key} has {len(self[key]):,} values, and needs {count:,}")
        try:
            return list(map(read, self[key]))
        except ValueError:
            kind = "an integer" if read is int else "a number"
            raise invalid_file(f"{key} holds what is not {kind}") from None


def _classes(header: _Header, n_classes: int, total: int, settings: Settings) -> Classes:
    require(n_classes >= 2, f"nr_class is {n_classes}, and a classifier needs two classes")
    check_class_count(n_classes, settings)
    labels, counts = header.integers("label", n_classes), header.integers("nr_sv", n_classes)
    require(len(set(labels)) == n_classes, "a label is repeated")
    require(min(counts) >= 0 and sum(counts) == total, "nr_sv does not add up to total_sv")
    n_machines, sigmoids = comb(n_classes, 2), None
    if header.keys() & {"probA", "probB"}:
        sigmoids = header.floats("probA", n_machines), header.floats("probB", n_machines)
    return Classes(labels, np.array(counts), sigmoids)


def _kernel(header: _Header) -> Kernel:
    word = header.word("kernel_type")
    require(word != "precomputed", "with a precomputed kernel it holds row numbers, not support vectors")
    require(word in KERNEL_TYPES, f"there is no kernel_type {quote(word)}")
    options: dict[str, Any] = {
        key: header.integers(key, 1)[0] if key == "degree" else float(header.floats(key, 1)[0])
        for key in KERNELS[KERNEL_TYPES[word]].parameters
    }
    kernel = make_kernel(KERNEL_TYPES[word], **options)
    require(kernel.gamma >= 0 and kernel.degree >= 0, "gamma or degree is negative")
    return kernel


def _vectors(
    file: io.BytesIO, total: int, n_coefficients: int, first_line: int, settings: Settings
) -> tuple[Floats, csr_array]:
    def check(valid: Any, reason: str, rows: Any = None) -> None:
        if not np.all(valid):
            at = int(np.argmin(valid))
            raise invalid_file(f"line {first_line + (at if rows is None else rows[at])} {reason}")

    coefficients, entries, ends = array("d"), array("d"), array("q", [0])
    for number in range(first_line, first_line + total):
        words = file.readline().split(None, n_coefficients)
        pairs = words.pop() if len(words) > n_coefficients else b""
        try:
            if len(words) < n_coefficients or pairs.count(b":") > settings.max_libsvm_index + 1:
                raise ValueError
            if ENTRY.sub(b"", pairs).strip():
                raise ValueError
            coefficients.extend(map(float, words))
            entries.extend(map(float, pairs.replace(b":", b" ").split()))
        except ValueError:
            form = f"{n_coefficients} coefficient{'s' * (n_coefficients > 1)} and then index:value pairs"
            raise invalid_file(f"line {number} is not {form}") from None
        ends.append(len(entries) // 2)

    weights = np.reshape(coefficients, (total, n_coefficients))
    numbers, values = np.reshape(entries, (-1, 2)).T
    rows = np.repeat(np.arange(total), np.diff(ends))
    check((np.abs(weights) <= MAX_MAGNITUDE).all(axis=1), f"has a coefficient that {OUT_OF_RANGE}")
    check(np.abs(values) <= MAX_MAGNITUDE, f"has a value that {OUT_OF_RANGE}", rows)
    check((np.diff(numbers) > 0) | (np.diff(rows) > 0), "has indices that do not ascend", rows)
    limit = min(settings.max_libsvm_index, INTEGERS[-1])
    check(numbers <= limit, f"has an index above {limit:,}. Raise SVMD_MAX_LIBSVM_INDEX", rows)
    shape = total, int(numbers.max(initial=0)) + 1
    return weights, csr_array((values.copy(), numbers.astype(np.intp), np.asarray(ends)), shape)


def coefficient_positions(order: Indices, counts: Indices) -> tuple[Indices, Floats]:
    """For each coefficient of each vector in a file: its column among the alphas, and its sign.

    `order` lists the classes as the file does, and `counts` says how many vectors each has.
    """
    rivals = np.array([np.delete(order, own) for own in range(len(order))])
    columns, signs = rivals - (rivals > order[:, None]), -machines_by_class(len(order))[1]
    return columns.repeat(counts, axis=0), signs.repeat(counts, axis=0)
