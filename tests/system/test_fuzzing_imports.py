"""A randomly damaged file is refused and stores nothing, or makes a model that every route can serve."""

import os
import random
import re

import numpy as np
import pytest

from tests.support.archives import (
    MATRIX,
    TABLE,
    closed,
    importing_server,
    opened,
    unzipped,
    valid_files,
    zipped,
)
from tests.support.exchanging import (
    ask_everything,
    export,
    imported,
    try_import,
)
from tests.support.forms import trained

TRIALS = int(os.environ.get("DAMAGE_TRIALS", "40"))  # raise it for a deeper search
MARKUP = '"><script>alert(1)</script>'
NUMBERS = [0, -1, 1, 2, 7, 10**6, 1 << 40, 10**400, 0.5, 1e-320, 1e-200, 1e149, -1e149, 1e308, np.nan, np.inf]
VALUES = [*NUMBERS, None, True, "", "rbf", "text", "\ud800", "\0", MARKUP, [], [[]], {}]
WORDS = [
    *map(str, NUMBERS),
    "",
    "1e99",
    "-1e99",
    "1:1",
    "9:1e99",
    "3:1e-320",
    "4999999:1",
    ":",
    "SV",
    "\n",
    MARKUP,
]


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with importing_server(tmp_path_factory.mktemp("target")) as server:
        yield server


@pytest.fixture(scope="module")
def good(server):
    return valid_files(server)


def places(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node[:3]):
        yield node, key, (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


def damage_array(array, chance):
    if chance.random() < 0.25 or not array.size:
        others = [array[:-1], array[:0], array[::-1], array.T, array[None], np.concatenate([array, array])]
        return chance.choice([*others, *(array.astype(kind) for kind in (object, "f4", "i1", bool, str))])
    array, values = array.copy(), [each for each in NUMBERS if each != 10**400]
    with np.errstate(all="ignore"):
        array.flat[chance.choice([chance.randrange(array.size), slice(None)])] = np.array(
            chance.choice(values)
        ).astype(array.dtype)
    return array


def damage_tree(tree, chance):
    """Gives the place of the damage."""
    found, of_arrays = [place for place in places(tree) if len(place[2]) > 1], chance.random() < 0.5
    node, key, path = chance.choice([p for p in found if isinstance(p[0][p[1]], np.ndarray) == of_arrays])
    if chance.random() < 0.1:
        del node[key]
    elif of_arrays:
        with np.errstate(all="ignore"):
            node[key] = damage_array(node[key], chance)
    else:
        alike = {str: [MARKUP, "", "\0"], int: NUMBERS[:7], float: NUMBERS}.get(type(node[key]), VALUES)
        node[key] = chance.choice(chance.choice([alike, alike, VALUES]))
    return path


def check(target, file, asking, place, range_file=None):
    """Checks the refusal or the imported model, and returns whether the file was imported."""
    stored = "SELECT (SELECT count(*) FROM models), (SELECT count(*) FROM chunks)"
    before, response = target.sql(stored), try_import(target, file, range_file)
    if response.status_code != 200:
        assert response.status_code in (413, 422), (place, target.log()[-1500:])
        assert target.sql(stored) == before
        return False
    model = response.json()
    for route, reply in ask_everything(target, model, *asking).items():
        assert reply.status_code in (200, 422), (place, route, target.log()[-1500:])
        assert "<script" not in reply.text or route != "report", place
        assert route == "report" or not re.search(r"[:,\[]-?(NaN|Infinity)", reply.text), (place, route)
    for file_format in ("libsvm", "libsvm-range", "onnx"):
        reply = target.http.get(f"/models/{model['id']}/export?format={file_format}")
        assert reply.status_code in (200, 422), (place, file_format, target.log()[-1500:])
    return True


def check_damaged_archives(target, archive, asking, name, trials=TRIALS // 8):
    assert check(target, closed(opened(archive)), asking, "undamaged")
    taken = []
    for seed in range(trials):
        place = damage_tree(tree := opened(archive), random.Random(f"{name} {seed}"))
        taken.append(check(target, closed(tree), asking, (seed, place)))
    assert False in taken


@pytest.mark.parametrize("kind", ["svm", "sparse", "adaboost", "logistic", "table", "imported"])
def test_an_archive_with_any_one_thing_wrong(target, good, kind):
    check_damaged_archives(target, good[kind], TABLE if kind == "table" else MATRIX, kind, TRIALS // 4)


@pytest.mark.parametrize("form", ["svr", "one class", "two-class ovr", "landmarks"])
def test_an_archive_of_another_form_with_any_one_thing_wrong(server, target, form):
    model, *asking = trained(server, form)
    check_damaged_archives(target, export(server, model), asking, form)


def test_an_archive_with_wrong_bytes(target, good):
    for seed in range(3 * TRIALS):
        chance, files = random.Random(seed), unzipped(good["svm"])
        name = chance.choice([None, *sorted(files.keys() - {"model.json"})])
        data = bytearray(files.get(name, good["svm"]))
        at = chance.randrange(len(data))
        data[at : chance.choice([at + 1, at + 4, None])] = chance.randbytes(chance.choice([0, 1, 4]))
        file = zipped(files | {name: data}) if name else bytes(data)
        if (response := try_import(target, file)).status_code == 200:  # no checksum covers a date
            assert unzipped(export(target, response.json())) == unzipped(
                export(target, imported(target, good["svm"]))
            )
        else:
            assert response.status_code in (413, 422), (seed, target.log()[-1500:])


def check_damaged_words(target, files, which, asking, trials):
    assert check(target, files["libsvm"], asking, "undamaged", files["range"])
    taken = []
    for seed in range(trials):
        chance, words = random.Random(seed), re.split(r"([ \n:])", files[which].decode())
        at = chance.randrange(0, min(len(words), chance.choice([70, 1000])), 2)
        words[at] = chance.choice(WORDS)
        damaged = files | {which: "".join(words)}
        taken.append(check(target, damaged["libsvm"], asking, (seed, at, words[at]), damaged["range"]))
    assert False in taken


@pytest.mark.parametrize("which", ["libsvm", "range"])
def test_a_libsvm_file_with_any_one_word_wrong(target, good, which):
    check_damaged_words(target, good, which, MATRIX, TRIALS)


@pytest.mark.parametrize(("form", "target_range"), [("svr", b"y\n-1 1\n3 8\n"), ("one class", b"")])
def test_a_libsvm_file_without_classes_with_any_one_thing_wrong(server, target, form, target_range):
    model, *asking = trained(server, form)
    file, ranges = export(server, model, "libsvm"), target_range + export(server, model, "libsvm-range")
    for which in ("libsvm", "range"):
        check_damaged_words(target, {"libsvm": file, "range": ranges}, which, asking, TRIALS // 8)
    check_damaged_archives(target, export(server, imported(server, file, ranges)), asking, form)
