"""tests/system/test_libsvm.py checks exports and imports against LIBSVM's own programs."""

import json

import pytest

from tests.support.exchanging import customers
from tests.support.forms import trained
from tests.support.live import problem


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"y": ["1", "1", "2", "2"]}, "the label '1'"),
        ({"y": [0.5, 0.5, 1, 1]}, "the label 0.5"),
        ({"y": [False, False, True, True]}, "the label false"),
        ({"y": [0, 0, 1 << 31, 1 << 31]}, "the label 2147483648"),
        ({"multiclass": "ovr"}, "this model has multiclass=ovr"),
        ({"algorithm": "adaboost"}, "this model is adaboost"),
        ({"algorithm": "logistic_regression"}, "this model is logistic_regression"),
        ({"X": None, "y": None, "records": customers(), "target": "risk"}, "'plan' is of kind categorical"),
    ],
)
def test_what_the_format_cannot_hold_is_refused_with_the_reason(server, options, reason):
    response = server.http.get(f"/models/{server.train(**options)['id']}/export?format=libsvm")
    assert reason in problem(response, 422, "not_exportable")["detail"]


@pytest.mark.parametrize(("form", "codes"), [("svr", ["intervals_not_exported"]), ("linear nu-svr", [])])
def test_an_export_warns_of_what_it_leaves_out(server, form, codes):
    response = server.http.get(f"/models/{trained(server, form)[0]['id']}/export?format=libsvm")
    assert [warning["code"] for warning in json.loads(response.headers["Svmd-Warnings"])] == codes
