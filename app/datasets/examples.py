"""Small files to try the service on."""

from typing import Any

import polars as pl
from fastapi import APIRouter, Response

from svmd.app.datasets.made_up_bikes import made_up_bikes
from svmd.app.extras import SKLEARN_IMPORT
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute

router = APIRouter(prefix="/examples", tags=["datasets"], route_class=StrictRoute, responses=problems(422))


def _csv_reply(description: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"description": description, "content": {"text/csv": {"schema": {"type": "string"}}}}}


@router.get(
    "/wine",
    operation_id="get_wine_example",
    summary="Get an example file to train on",
    response_class=Response,
    responses=_csv_reply("178 wines, measured by M. Forina and others. The target is `cultivar`."),
)
def get_wine_example() -> Response:
    with SKLEARN_IMPORT:
        from sklearn.datasets import load_wine  # slow to import

    wine = load_wine()
    table = pl.DataFrame(wine.data, schema=wine.feature_names, orient="row")
    return _download(table.with_columns(cultivar=pl.Series(wine.target_names[wine.target])), "wine.csv")


@router.get(
    "/made-up-bikes",
    operation_id="get_bikes_example",
    summary="Get a made-up file on which a model goes stale",
    response_class=Response,
    responses=_csv_reply(
        "Made-up bicycle hires in 2011 and 2012, with the columns of H. Fanaee-T and J. Gama's Bike Sharing "
        "data and none of its values. The target is `cnt`, the sum of `casual` and `registered`."
    ),
)
def get_bikes_example() -> Response:
    return _download(made_up_bikes(), "made-up-bikes.csv")


def _download(table: pl.DataFrame, filename: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return Response(table.write_csv(), media_type="text/csv", headers=headers)
