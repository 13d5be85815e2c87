import pytest

from svmd.app.errors import ProblemError, errors_under


@pytest.mark.parametrize(("instead_of", "field"), [(None, "records"), ("file", "records"), ("y", "file")])
def test_an_error_moves_to_another_field_and_the_original_is_unchanged(instead_of, field):
    original = ProblemError("invalid_value", "Not a number.", field="file", row=3, column=1)
    with pytest.raises(ProblemError) as raised, errors_under("records", instead_of):
        raise original
    assert raised.value.problem == original.problem.model_copy(update={"field": field})
    assert original.problem.field == "file"
