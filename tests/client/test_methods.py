"""The client's methods, errors, warnings, types and display."""

import copy
import inspect
import pickle
import subprocess
import sys
from datetime import datetime
from html.parser import HTMLParser

import pytest
from scipy import sparse

import svmd
from svmd.client import replies
from svmd.client.client import PAGE_ITEMS
from tests.support.live import LINE
from tools.reference.client import FOLDER, client_modules

MARKUP = '<img src=x onerror="alert(1)">'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] = dict(attrs)

    def handle_data(self, data):
        self.text += data


def test_the_generated_modules_are_current():
    modules = client_modules()
    assert {name: (FOLDER / name).read_text() for name in modules} == modules, (
        "Run: python -m tools.reference"
    )


def test_the_import_loads_neither_the_service_nor_a_data_library():
    program = "import sys; from svmd import Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "svmd.client.client" in loaded
    heavy = {"svmd.app", "svmd.solver", "fastapi", "sklearn", "scipy", "numpy", "pandas", "polars", "pyarrow"}
    assert loaded & heavy == set()


def test_a_reply_is_typed_and_may_gain_fields(server, churn):
    assert isinstance(churn.created_at, datetime)
    assert isinstance(churn.scores, replies.ModelScores)
    sent = server.get(f"/models/{churn.id}")
    assert churn.model_dump(mode="json") == sent
    sent["scores"] |= {"scheme": "new", "spread": [1]}
    assert replies.Model.model_validate(sent).scores.spread == [1]


def test_versions_aliases_export_and_import(client, tmp_path):
    first, second = (client.train(LINE["X"], y, name="client-line") for y in ([0, 0, 1, 1], [1, 1, 0, 0]))
    assert client.list_models("client-line") == [second, first]
    assert client.set_alias(first, "production").aliases == ["production"]
    assert [alias.version for alias in client.list_aliases("client-line")] == [1]
    assert client.predict("client-line@production", [[0, 0]]) == [0]
    assert client.predict("client-line", [[0, 0]]) == [1]
    with pytest.raises(ValueError, match="not an id or a name"):
        client.delete_model("client-line/aliases/production")
    assert client.remove_alias("client-line", "production").model_id == first.id

    path = first.export(tmp_path / "line.svmd")
    client.delete_model("client-line@1")
    assert client.import_model(path, name="client-line").version == 3
    assert client.predict("client-line", [[0, 0]]) == [0]
    scaled = client.train(LINE["X"], LINE["y"], scale="minmax")
    libsvm = client.import_model(
        scaled.export(format="libsvm"), range_file=scaled.export(format="libsvm-range")
    )
    assert libsvm.predict(LINE["X"]) == scaled.predict(LINE["X"])


def test_a_dataset_serves_training_evaluation_and_comparison(client, customers):
    dataset = client.create_dataset(customers[["spend"]], customers["churn"], name="customers")
    assert client.get_dataset(dataset.id).n_rows == 120
    assert dataset.id in [each.id for each in client.list_datasets(brief=True)]
    model = client.train(dataset, "churn", C_grid=(1, 10), tune=True, kernel="linear", ignore=None)
    evaluation = model.evaluate(dataset)
    assert evaluation.metrics == model.evaluate(customers).metrics
    assert "accuracy" in Page(evaluation._repr_html_()).text
    job = client.compare(dataset_id=dataset.id, target="churn", families="svm", folds=2, wait=False)
    comparison = client.wait(job.id)
    assert comparison.verdict in Page(comparison._repr_html_()).text
    client.delete_dataset(dataset)
    with pytest.raises(svmd.SvmdError, match="dataset_not_found"):
        client.get_dataset(dataset)


def test_a_list_is_whole_unless_limited(client, churn, monkeypatch):
    whole = client.list_held_out(churn)
    assert len(whole) == 120 < PAGE_ITEMS
    monkeypatch.setattr("svmd.client.client.PAGE_ITEMS", 50)
    assert client.list_held_out(churn) == whole
    assert client.list_held_out(churn, offset=10, limit=60) == whole[10:70]
    assert client.list_margins(churn, limit=0) == []
    assert max(point.recall for point in client.list_curve(churn)) == 1


def test_a_problem_is_an_exception(client, customers):
    with pytest.raises(svmd.SvmdError, match=r"^unknown_field: .*Did you mean 'kernel'") as caught:
        client.train(customers, "churn", kernal="linear")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.status, error.field) == ("unknown_field", 422, "kernal")
    assert error.remedy not in ("", error.detail)


def test_too_many_rows_to_explain_are_refused_before_they_are_expanded(churn, customers):
    assert len(churn.explain(customers[:2].to_dict("records")).explanations) == 2
    for data in (customers, sparse.csr_array((10**6, 10**6))):
        with pytest.raises(svmd.SvmdError, match=r"reply_too_large: There are [\d,]+ rows"):
            churn.explain(data)


def test_a_failed_job_is_an_exception(client):
    with pytest.raises(svmd.SvmdError, match="not_separable") as caught:
        client.train([[0], [1], [2]], [0, 1, 0], kernel="linear", hard_margin=True)
    assert client.get_job(caught.value.job_id).status == "failed"


def test_warnings_point_at_the_callers_line(client, churn, customers, tmp_path):
    calls = [
        lambda: client.train(customers.assign(same=1, id=range(120)), "churn"),
        lambda: churn.predict(customers.assign(plan="new")),
        lambda: churn.predict(customers.assign(plan="new"), to=tmp_path / "scored.csv"),
        lambda: churn.evaluate(customers.assign(plan="new")),
        lambda: churn.explain(customers[:1].assign(plan="new")),
    ]
    for call in calls:
        with pytest.warns(svmd.SvmdWarning) as caught:
            call()
        assert {(each.filename, each.lineno) for each in caught} == {
            (__file__, inspect.getsourcelines(call)[1])
        }
        assert str(caught[0].message).startswith(f"{caught[0].message.code}: ")


def test_a_notebook_shows_the_verdict_scores_and_report_with_text_escaped(client, customers):
    frame = customers.assign(**{MARKUP + "1": 1, MARKUP: customers["churn"] + MARKUP}).drop(columns="churn")
    model = client.train(frame, MARKUP, folds=2)
    card = Page(model._repr_html_())
    assert model.diagnostics().assessment.headline in card.text
    assert f"{model.scores.metrics['accuracy']:.4g}" in card.text
    assert MARKUP in card.text
    for reply in (model, model.explain(frame[:1]), model.diagnostics(), model.evaluate(frame)):
        assert "img" not in Page(reply._repr_html_()).tags
    report = model.report()
    ((tag, attributes),) = Page(report._repr_html_()).tags.items()
    assert (tag, attributes["sandbox"], attributes["srcdoc"]) == ("iframe", None, report.html)
    assert repr(model).startswith(f"<Model {model.id}: classification of ")


def test_a_model_is_copied_with_its_client_and_pickled_without(churn, customers):
    assert len(copy.deepcopy(churn).predict(customers)) == 120
    restored = pickle.loads(pickle.dumps(churn))
    assert restored.scores == churn.scores
    assert "accuracy" in restored._repr_html_()
    with pytest.raises(ValueError, match="get_model"):
        restored.predict(customers)


def test_a_move_that_may_break_callers_warns_or_is_refused(client):
    for labels in ([0, 1], ["a", "b"]):
        client.train([{"a": 0.5}, {"a": 1.5}], labels, name="client-moved")
    client.set_alias("client-moved@1", "production")
    with pytest.raises(svmd.SvmdError, match="has not moved"):
        client.set_alias("client-moved@2", "production", strict=True)
    with pytest.warns(svmd.SvmdWarning, match="it also predicts 'a', 'b'"):
        client.set_alias("client-moved@2", "production")
