from svmd.app.learning.options import Options
from svmd.app.training.schemas import TrainOptions


def test_a_jobs_options_are_the_requests_and_the_limit_on_cells():
    assert set(Options.__annotations__) == {*TrainOptions.model_fields, "max_grid_cells"}
