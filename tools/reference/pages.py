"""Every page of the reference."""

import httpx

from svmd.app.main import describe_api
from tools.reference.estimator import estimator_page
from tools.reference.routes import routes_page
from tools.reference.schemas import options_page, replies_page
from tools.reference.service import codes_page, commands_page, metrics_page, settings_page


def reference_pages(server: httpx.Client) -> dict[str, str]:
    """Each page's text by its file name. Models are trained on `server`, to read their metrics."""
    document = describe_api()
    schemas = document["components"]["schemas"]
    return {
        "routes.md": routes_page(document["paths"]),
        "options.md": options_page(schemas),
        "replies.md": replies_page(schemas),
        "codes.md": codes_page(),
        "settings.md": settings_page(),
        "commands.md": commands_page(),
        "metrics.md": metrics_page(_scrape_after_use(server)),
        "estimator.md": estimator_page(),
    }


def _scrape_after_use(server: httpx.Client) -> str:
    X = [[0], [1]]
    for options in ({"y": [0, 1]}, {"task": "anomaly"}):
        job = server.post("/train?wait=100", json={"X": X, **options}).raise_for_status().json()
        server.post(
            "/predict", json={"model_id": job["model_id"], "X": X, "ids": ["a", "b"]}
        ).raise_for_status()
    return server.get("/metrics").raise_for_status().text
