"""A small file to try the service on."""

import polars as pl
from fastapi import APIRouter, Response

from svmd.app.extras import SKLEARN_IMPORT
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute

router = APIRouter(prefix="/examples", tags=["datasets"], route_class=StrictRoute, responses=problems(422))


@router.get(
    "/wine",
    operation_id="get_wine_example",
    summary="Get an example file to train on",
    response_class=Response,
    responses={
        200: {
            "description": "178 wines, measured by M. Forina and others. The target is `cultivar`.",
            "content": {"text/csv": {"schema": {"type": "string"}}},
        }
    },
)
def get_wine_example() -> Response:
    with SKLEARN_IMPORT:
        from sklearn.datasets import load_wine  # slow to import

    wine = load_wine()
    table = pl.DataFrame(wine.data, schema=wine.feature_names, orient="row")
    text = table.with_columns(cultivar=pl.Series(wine.target_names[wine.target])).write_csv()
    headers = {"Content-Disposition": 'attachment; filename="wine.csv"'}
    return Response(text, media_type="text/csv", headers=headers)
