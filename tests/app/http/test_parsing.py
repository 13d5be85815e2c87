"""A body that is validated in pieces gives what pydantic gives for the whole of it."""

import json
import random

import pytest
from pydantic import BaseModel, ValidationError

from svmd.app.console.playground.schemas import MAX_POINTS, PlaygroundRequest
from svmd.app.data.tables.batched_list import BatchedList
from svmd.app.http.idempotency import _json_parts
from svmd.app.http.parsing import InvalidBodyError, validate_in_pieces
from svmd.app.http.validation import invalid_body
from svmd.app.prediction.schemas import PredictRequest
from svmd.app.prediction.v2.schemas import Inference
from svmd.app.training.schemas import TrainRequest

TEXTS = ["", "a", 'say "x", [y]', "\\", '\\"},{', "é\n", "long " * 20]
ODD = [None, True, "1", float("nan"), 10**400, -1, [], {}, [[1, 2]] * 9, {"a": [1] * 20}, *TEXTS]


def some_body(draw, schema):
    fault_rate = draw.choice([0, 0, 0.002, 0.05])

    def maybe(value):
        return draw.choice(ODD) if draw.random() < fault_rate else value

    def many(make, lengths=(0, 1, 3, 30, 30)):
        return maybe([maybe(make()) for _ in range(draw.choice(lengths))])

    def number():
        return draw.choice([draw.random(), 1, 2])

    def rows(widths):
        return many(lambda: many(number, widths), (1, 3, 30))

    def record():
        return {name: draw.choice([number(), *ODD]) for name in draw.sample(TEXTS, 3)}

    def tensor():
        data = draw.choice([rows([2]), many(number)])
        return {"name": maybe("X"), "shape": many(int, [1, 2] * 9 + [40]), "datatype": "FP64", "data": data}

    widths = draw.choice([[1], [2], [25], [0, 2, 25]])
    if schema is Inference:
        body = {"inputs": many(tensor, [1, 3]), "parameters": record(), "other": rows(widths)}
    elif schema is PlaygroundRequest:
        lengths = [3, 30] * 8 + [MAX_POINTS + 1, MAX_POINTS + 30]
        body = {"X": many(lambda: many(number, [2]), lengths), "y": many(int, lengths)}
    else:
        body = draw.choice([{"X": rows(widths)}, {"records": many(record)}])
    if schema is PredictRequest:
        body["model_id"] = maybe("m")
    if schema is TrainRequest:
        body |= {"y": many(lambda: draw.choice(ODD)), "sample_weight": many(number), "C_grid": many(number)}
        body |= {"ignore": many(str), "class_weight": {f"k{at}": maybe(1) for at in range(20)}}
    body |= draw.choice([{}] * 9 + [{draw.choice(["x", "model_id", "gamma"]): rows(widths)}])
    members = draw.sample(list(body.items()), len(body))
    indent = draw.choice([None, None, 1])
    text = json.dumps(draw.choice([dict(members)] * 30 + [members]), indent=indent, ensure_ascii=False)
    at = draw.randrange(len(text))
    broken = [text[:at], text[:at] + text[at + 1 :], text[:at] + draw.choice('[]{},:"\\x') + text[at:]]
    broken += [text + " 1", text[:-1] + ', "X": [[1, 2]]}', text.replace("]", ",]", 1)]
    return draw.choice([text] * 12 + broken).encode()


def plain(value):
    if isinstance(value, BaseModel | dict):
        return {name: plain(member) for name, member in dict(value).items()}
    return list(map(plain, value)) if isinstance(value, list | BatchedList) else value


def refusal(schema, errors):
    if schema is Inference:
        return errors[0]["type"], errors[0]["loc"], errors[0]["msg"]
    return invalid_body(errors, list(schema.model_fields)).problem


@pytest.mark.parametrize("schema", [PredictRequest, TrainRequest, Inference, PlaygroundRequest])
def test_pieces_give_the_value_or_the_error_of_the_whole(schema):
    draw, n_valid, n_cases = random.Random(0), 0, 150
    for _ in range(n_cases):
        text, piece_bytes = some_body(draw, schema), draw.choice([16, 64, 300])
        try:
            whole = schema.model_validate_json(text)
        except ValidationError as error:
            expected = refusal(schema, error.errors())
            with pytest.raises(InvalidBodyError) as failure:
                validate_in_pieces(schema, text, piece_bytes)
            assert refusal(schema, failure.value.errors) == expected, text
            continue
        n_valid += 1
        pieces = validate_in_pieces(schema, text, piece_bytes)
        assert repr(plain(pieces)) == repr(plain(whole)), text
        if schema is TrainRequest:  # stored idempotency keys hold the hash of this text
            assert b"".join(_json_parts(pieces)).decode() == whole.model_dump_json(exclude_defaults=True)
    assert 0.1 < n_valid / n_cases < 0.9
