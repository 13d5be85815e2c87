import json
import random

import pytest

from svmd.app.data.tables import nesting
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings


def value_of_depth(depth, chance):
    """A JSON value whose strings contain brackets and quotes."""
    text = "".join(chance.choices('[]{}"\\:é', k=chance.randrange(6)))
    if depth == 0:
        return text
    items = [value_of_depth(depth - 1, chance), value_of_depth(chance.randrange(depth), chance)]
    chance.shuffle(items)
    return items if chance.random() < 0.5 else dict(zip([text, f"{text}\\"], items, strict=True))


@pytest.mark.parametrize("block_bytes", [7, nesting.BLOCK_BYTES])
def test_depth_is_measured_exactly(monkeypatch, block_bytes):
    monkeypatch.setattr(nesting, "BLOCK_BYTES", block_bytes)
    chance, settings = random.Random(0), Settings(max_nesting=5)
    for _ in range(100):
        nesting.check_json_nesting(json.dumps(value_of_depth(5, chance)).encode(), settings)
        with pytest.raises(ProblemError, match="more than 5 deep"):
            nesting.check_json_nesting(json.dumps(value_of_depth(6, chance)).encode(), settings)
