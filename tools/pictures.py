"""Remakes the manual's pictures from a scratch server with no key: `python -m tools.pictures URL`."""

import shutil
import sys
from io import BytesIO
from pathlib import Path

import httpx
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from sklearn.datasets import make_moons

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(name: str, screenshot: bytes, method: Image.Quantize = Image.Quantize.FASTOCTREE) -> None:
    """With a palette, the file is a third of the size."""
    image = Image.open(BytesIO(screenshot)).convert("RGB").quantize(256, method)
    image.save(IMAGES / f"{name}.png", optimize=True)


def train_models(api: httpx.Client, wine: bytes) -> None:
    X, y = make_moons(200, noise=0.22, random_state=0)
    moons = {"name": "moons", "X": X.tolist(), "y": y.tolist(), "C": 3, "folds": 5}
    api.post("/train", json=moons).raise_for_status()
    X, y = make_moons(1000, noise=0.45, random_state=0)
    screen = {"name": "screen", "X": X.tolist(), "y": y.tolist(), "min_recall": 0.95, "probability": True}
    api.post("/train", json=screen).raise_for_status()
    strength = {"name": "strength", "task": "regression", "target": "alcohol", "folds": "5"}
    for options in ({"name": "wine", "folds": "5"}, {"name": "tuned", "tune": "true"}, strength):
        fields = {"target": "cultivar", **options}
        api.post("/train/file", files={"file": wine}, data=fields).raise_for_status()


def capture_report(page: Page) -> None:
    page.set_viewport_size({"width": 720, "height": 900})
    for model, section in (
        ("moons", "picture"),
        ("moons", "margins"),
        ("tuned", "tuning"),
        ("strength", "residuals"),
    ):
        page.goto(f"/models/{model}/report")
        save(f"report-{section}", page.locator(f"#{section}").screenshot())
    page.set_viewport_size({"width": 1100, "height": 900})
    page.goto("/models/screen/report")
    save("report-thresholds", page.locator("#thresholds").screenshot())


def capture_console(page: Page, wine: bytes) -> None:
    page.set_viewport_size({"width": 1100, "height": 720})
    page.goto("/#/")
    page.get_by_label("Drop a file here").set_input_files(
        {"name": "wine.csv", "mimeType": "text/csv", "buffer": wine}
    )
    page.get_by_label("Column to predict").select_option("cultivar")
    save("console-dataset", page.screenshot())
    page.goto("/#/models/wine")
    page.locator("#margins").wait_for()
    save("console-model", page.screenshot())


def capture_playground(page: Page) -> None:
    page.set_viewport_size({"width": 1160, "height": 880})
    page.goto("/#/playground")
    page.locator(".plane.fitted").wait_for()
    save("playground", page.screenshot(full_page=True), Image.Quantize.MEDIANCUT)  # keeps the shading smooth


def main(url: str) -> None:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as api, sync_playwright() as playwright:
        wine = api.get("/examples/wine").raise_for_status().content
        train_models(api, wine)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=url, device_scale_factor=1.25)
        capture_report(page)
        capture_console(page, wine)
        capture_playground(page)


if __name__ == "__main__":
    main(sys.argv[1])
