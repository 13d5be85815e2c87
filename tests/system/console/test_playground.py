import re

import numpy as np
from playwright.sync_api import expect

from tests.system.console.steps import fits_sideways, press, tab_to


def figure(page, meaning):
    return page.locator(".tiles div", has_text=meaning).locator("dd")


def empty_plane(page):
    page.goto("/#/playground")
    expect(figure(page, "points")).to_have_text("72")
    press(page, "Clear")
    expect(page.get_by_text("Add a point of class A and one of class B.")).to_be_visible()
    return page.get_by_role("application", name="The plane")


def at(plane, x, y):
    box = plane.bounding_box()
    return {"x": (x + 1) / 2 * box["width"], "y": box["height"] / 2 - y / 2 * box["width"]}


def vertices(path):
    return np.array(re.findall(r"[ML](\S+) ([^ML]+)", path.get_attribute("d")), float)


def test_two_clicks_give_the_line_between_them_and_its_margins(page, server):
    stored = server.get("/models")["total"]
    plane = empty_plane(page)
    page.get_by_label("Kernel").select_option("linear")
    expect(page.get_by_label("Gamma")).to_be_disabled()
    plane.click(position=at(plane, 0.3, -0.1))
    page.get_by_text("Class B", exact=True).click()
    plane.click(position=at(plane, 0.3, 0.5))
    expect(plane.locator(".support")).to_have_count(2)
    expect(plane.locator(".boundary")).to_be_attached()
    for path, y in zip(plane.locator(".margin, .boundary").all(), (-0.1, 0.5, 0.2), strict=True):
        np.testing.assert_allclose(vertices(path)[:, 1], y, atol=0.01)
        assert path.get_attribute("d").count("M") == 1

    plane.drag_to(plane, source_position=at(plane, 0.3, 0.5), target_position=at(plane, 0.3, 0.65))
    expect(figure(page, "margin width")).to_have_text(re.compile(r"0\.7[45]"))
    plane.click(position=at(plane, 0.3, 0.65))
    expect(page.get_by_text("Add a point of class B.")).to_be_visible()
    press(page, "Undo")
    press(page, "Undo")
    expect(figure(page, "margin width")).to_have_text(re.compile(r"0\.(59|6)"))
    assert server.get("/models")["total"] == stored


def test_it_works_by_keyboard(page):
    plane = empty_plane(page)
    tab_to(page, plane)
    for key in ("Enter", "Shift+ArrowRight", "b", "Enter", "Shift+ArrowUp", "Enter", "Delete"):
        page.keyboard.press(key)
    expect(plane.locator(".side0")).to_have_count(1)
    expect(plane.locator(".side1")).to_have_count(1)
    expect(figure(page, "support vectors")).to_have_text("2")
    page.keyboard.press("Control+z")
    expect(figure(page, "points")).to_have_text("3")


def test_it_works_by_touch_on_a_phone(open_page, server):
    page = open_page(server, has_touch=True, viewport={"width": 360, "height": 700}, color_scheme="dark")
    plane = empty_plane(page)
    plane.tap(position=at(plane, -0.5, 0))
    page.get_by_text("Class B", exact=True).tap()
    plane.tap(position=at(plane, 0.5, 0))
    expect(figure(page, "support vectors")).to_have_text("2")
    assert fits_sideways(page)


def test_moves_made_during_a_fit_become_one_request_for_the_last(page):
    page.goto("/#/playground")
    expect(figure(page, "misclassified")).to_have_text("0")
    held = []
    page.route("**/playground", lambda route: held.append(route) if not held else route.continue_())
    slider = page.get_by_label("C", exact=True)
    with page.expect_request("**/playground"):
        slider.fill("3")
    for power in ("2", "0", "-2"):
        slider.fill(power)
    with page.expect_request("**/playground") as following:
        held[0].continue_()
    assert following.value.post_data_json["C"] == 0.01
    expect(figure(page, "support vectors")).to_have_text("72")
