"""ngrams and analyzer, against scikit-learn and through a server; and texts that have no known word."""

import json
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from svmd.app.data.features import tfidf
from svmd.app.errors import ProblemError
from svmd.solver.matrices import dense
from tests.app.data.features.building import fit, messages, table
from tests.support.archives import closed, opened
from tests.support.exchanging import ask_everything, export, imported, libsvm_text, try_import
from tests.support.live import LINE, problem
from tests.support.replies import codes

WORDS = ["Late", "parcel", "refund", "thanks", "not", "fine", "a", "été", "42", "so,", "why?"]
FILLERS = [
    "the food was",
    "our room was",
    "honestly it was",
    "the trip was",
    "this film was",
    "all of it was",
]
# Each word is as common in one class as in the other, so only their order tells.
REVIEWS = [
    {"review": f"{filler} {verdict}{end}", "mood": mood}
    for filler, end in product(FILLERS, ["", " today", " again"])
    for verdict, mood in [("good and not bad", "glad"), ("bad and not good", "sad")]
]
REVIEWED = {"records": REVIEWS, "target": "mood", "kernel": "linear", "C": 10}


def texts(seed, n=60):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, random.integers(1, 9))) for _ in range(n)]


def examples(cells, analyzer, ngrams):
    plain = table(note=("text", cells))
    (column,) = plain.rows
    return replace(plain, rows=[replace(column, spec=replace(column.spec, analyzer=analyzer, ngrams=ngrams))])


def oracle(analyzer, ngrams, **options):
    pattern = {"token_pattern": r"\w+"} if analyzer == "word" else {}
    return TfidfVectorizer(
        analyzer=analyzer, ngram_range=(1, ngrams), sublinear_tf=True, **pattern, **options
    )


@pytest.mark.parametrize(("analyzer", "ngrams"), list(product(["word", "char"], [1, 2, 3])))
def test_the_features_are_those_of_scikit_learn(analyzer, ngrams):
    old, new = texts(0), [*texts(1), "not  FINE, unheard of"]
    preparation, expected = fit(examples(old, analyzer, ngrams)), oracle(analyzer, ngrams).fit(old)
    assert preparation.features == [f"note:{term}" for term in expected.get_feature_names_out()]
    X, _ = preparation.from_records([{"note": text} for text in new])
    np.testing.assert_allclose(dense(X), expected.transform(new).toarray(), atol=1e-14)


@pytest.mark.parametrize("most_counted", [10_000, 120])
def test_a_full_vocabulary_keeps_the_commonest_terms_with_exact_weights(monkeypatch, most_counted):
    monkeypatch.setattr(tfidf, "MAX_WORDS", 20)
    monkeypatch.setattr(tfidf, "MAX_COUNTED", most_counted)
    cells = texts(2, 200)
    (words,) = fit(examples(cells, "word", 3)).encoding.words
    assert len(words.vocabulary) == 20
    assert {word.lower().strip(",?") for word in WORDS} < set(words.vocabulary)
    np.testing.assert_allclose(words.idf, oracle("word", 3, vocabulary=words.vocabulary).fit(cells).idf_)
    if most_counted > 1000:
        split = oracle("word", 3).build_analyzer()
        rows_with = Counter(term for cell in cells for term in set(split(cell)))
        assert sorted(map(rows_with.get, words.vocabulary)) == sorted(rows_with.values())[-20:]


def test_phrases_do_not_crowd_out_equally_rare_words(monkeypatch):
    monkeypatch.setattr(tfidf, "MAX_WORDS", 6)
    (words,) = fit(examples(["a b c", "x y z"], "word", 3)).encoding.words
    assert words.vocabulary == list("abcxyz")


def test_too_many_terms_are_refused_before_all_are_built():
    cells = examples(texts(3), "char", 3)
    with pytest.raises(ProblemError, match=r"hold at least \d{3} values"):
        fit(cells, max_cells=200).transform(cells)


@pytest.mark.parametrize(("analyzer", "ngrams"), [("word", 1), ("word", 2), ("char", 3)])
def test_only_a_text_with_no_known_word_warns(analyzer, ngrams):
    preparation = fit(examples(texts(0), analyzer, ngrams))
    cells = ["late, да", None, "где моя посылка?", "", "N/A", "где моя посылка?"]
    _, warnings = preparation.from_records([{"note": cell} for cell in cells])
    assert "'note' has 'где моя посылка?' (2 of 6 rows, first row 2)" in messages(warnings)["unseen_words"]
    assert preparation.from_records([{"note": cell} for cell in cells[:2]])[1] == []


@pytest.fixture(scope="module")
def phrased(server):
    return server.train(REVIEWED, ngrams=2, folds=3)


def test_word_order_is_learnt_only_with_ngrams(server, phrased):
    plain = server.train(REVIEWED, folds=3)
    assert plain["validation"]["accuracy"] <= 0.6 < phrased["validation"]["accuracy"] == 1
    for model, ngrams, number in ((plain, 1, 1), (phrased, 2, 2)):
        used = model["parameters"]
        assert (used["ngrams"], used["analyzer"], used["date_parts"]) == (ngrams, "word", None)
        assert opened(export(server, model))["model.json"]["format"] == number


def test_every_route_warns_of_a_text_with_no_known_word(server, phrased):
    rows, base = [{"review": "ganz wunderbar", "mood": "glad"}], f"/models/{phrased['id']}"
    tensor = {"name": "review", "datatype": "BYTES", "shape": [1], "data": [rows[0]["review"]]}
    inferred = server.http.post(f"/v2{base}/infer", json={"inputs": [tensor]}).json()
    replies = [
        server.predict_records(phrased["id"], rows),
        server.http.post(f"{base}/explain", json={"records": rows}).json(),
        server.http.post(f"{base}/evaluate", json={"records": rows}).json(),
        {"warnings": json.loads(inferred["parameters"]["warnings"])},
    ]
    assert all("unseen_words" in codes(reply) for reply in replies)
    scored = server.upload("/predict/file", "review\nganz wunderbar\n", model_id=phrased["id"])
    assert "unseen_words" in str(scored.headers)


def test_phrases_survive_export_and_are_shown(server, phrased):
    rows, file = {"records": REVIEWS[:4]}, export(server, phrased)
    own, copied = (ask_everything(server, each, rows, {}) for each in (phrased, imported(server, file)))
    assert copied["predict"].json()["decision_values"] == own["predict"].json()["decision_values"]
    assert "review:not bad" in own["weights"].text
    assert "review:not bad" in own["report"].text
    for name in ("onnx", "libsvm"):
        refused = server.http.get(f"/models/{phrased['id']}/export", params={"format": name})
        assert "'review'" in problem(refused, 422, "not_exportable")["detail"]
    tree = opened(file)
    tree["model.json"]["summary"]["parameters"]["ngrams"] = 3
    assert "ngrams differs" in try_import(server, closed(tree)).json()["detail"]


@pytest.mark.parametrize("options", [{"ngrams": 3}, {"analyzer": "char", "kernel": "rbf"}])
def test_a_counterfactual_is_a_real_edit_of_the_text(server, options):
    model = server.train(REVIEWED | options)
    reply = server.http.post(f"/models/{model['id']}/explain", json={"records": REVIEWS[:4]}).json()
    for row, each in zip(REVIEWS, reply["explanations"], strict=False):
        (share,), (change,) = each["contributions"], each["flip"]["changes"]
        assert each["baseline"] + share["contribution"] == pytest.approx(each["decision_value"])
        assert set(change["words_removed"]) <= set(row["review"].split())
        assert 0 < len(change["words_removed"] + change["words_added"]) <= 4
        flipped = server.predict_records(model["id"], [{"review": change["after"]}])["predictions"]
        assert flipped == [each["flip"]["prediction"]] != [row["mood"]]


def test_characters_learn_a_language_without_spaces(server):
    things, ends = ["อาหาร", "โรงแรม", "ภาพยนตร", "รถยนต", "กาแฟ", "ขนม"], ["เลย", "มาก", "นะ"]
    rows = [
        f"{thing}{verdict}{end},{mood}\n"
        for thing, end in product(things, ends)
        for verdict, mood in [("ยอดมาก", "glad"), ("เลวราย", "sad")]
    ]
    options = {"target": "mood", "text": "review", "kernel": "linear", "folds": 3}
    by_word, by_char = (
        server.train_file("".join(["review,mood\n", *rows]), **options, analyzer=each)
        for each in ("word", "char")
    )
    assert by_word["validation"]["accuracy"] <= 0.6 < by_char["validation"]["accuracy"] == 1
    assert by_char["parameters"]["ngrams"] == 3


def test_compare_uses_the_options_and_passes_them_on(server):
    body = {
        "records": REVIEWS,
        "target": "mood",
        "ngrams": 2,
        "folds": 2,
        "families": ["logistic_regression"],
    }
    comparison = server.http.post("/compare?wait=100", json=body).json()["comparison"]
    (family,) = comparison["families"]
    assert family["scores"]["accuracy"] > 0.9
    assert comparison["train_request"]["ngrams"] == 2


@pytest.mark.parametrize("option", [{"ngrams": 2}, {"analyzer": "char"}, {"date_parts": True}])
def test_an_option_with_no_column_to_apply_to_is_refused(server, option):
    numbers = {"records": [{"size": size % 3 + 0.5, "y": size % 2} for size in range(9)], "target": "y"}
    for refused in (
        server.http.post("/train", json=LINE | option),
        server.http.post("/train", json=numbers | option),
        server.http.post("/compare", json=numbers | option),
        server.upload("/train/file", libsvm_text([[1], [2]], [0, 1]), **option),
    ):
        assert {problem(refused, 422, "option_does_not_apply")["field"]} == option.keys()


def test_the_defaults_are_accepted_anywhere(server):
    used = server.train(ngrams=1, analyzer="word", date_parts=False)["parameters"]
    assert used["ngrams"] is used["analyzer"] is used["date_parts"] is None
