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


def places(plane):
    moves = plane.locator("g:has(> .sized)").evaluate_all(
        "dots => dots.map(d => d.getAttribute('transform'))"
    )
    return np.array([move.removeprefix("translate(").rstrip(")").split() for move in moves], float)


def swipe(page, plane, start, end):
    """Playwright's own touchscreen only taps."""
    box, session = plane.bounding_box(), page.context.new_cdp_session(page)
    for step, place in enumerate(np.linspace(start, end, 6)):
        finger = {axis: box[axis] + offset for axis, offset in at(plane, *place.tolist()).items()}
        touch = {"type": "touchMove" if step else "touchStart", "touchPoints": [finger]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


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

    for key in ("n", "m", "Shift+ArrowLeft", "ArrowDown", "Enter", "ArrowUp"):
        page.keyboard.press(key)
    np.testing.assert_allclose(places(plane), [[-0.25, -0.05], [0.25, 0], [0.25, 0.25]])
    page.get_by_label("Gamma").press("Control+z")
    np.testing.assert_allclose(places(plane), [[0, 0], [0.25, 0], [0.25, 0.25]])


def test_undo_leaves_a_text_field_alone(page):
    plane = empty_plane(page)
    page.route("**/playground", lambda route: route.fulfill(status=401, json={"code": "missing_key"}))
    page.get_by_role("heading", name="Playground").press("Control+z")
    page.get_by_label("API key").press("Escape")
    plane.click(position=at(plane, 0.95, 0.7))
    page.get_by_label("API key").press_sequentially("k")
    page.keyboard.press("Control+z")
    expect(page.get_by_label("API key")).to_have_value("")
    assert len(places(plane)) == 73


def test_regression_has_a_tube_and_one_class_a_closed_boundary(page):
    plane = empty_plane(page)
    page.get_by_label("Task").select_option("anomaly")
    expect(figure(page, "unusual")).to_have_text(re.compile("^[1-7]$"))  # at most nu of 72
    expect(page.get_by_label("C", exact=True)).to_be_hidden()
    expect(page.get_by_text("Class B", exact=True)).to_be_hidden()
    ring = vertices(plane.locator(".boundary"))
    assert len(ring) > 20
    assert (ring[0] == ring[-1]).all()

    page.get_by_label("Kernel").select_option("linear")
    page.get_by_label("Task").select_option("regression")
    press(page, "Clear")
    expect(page.get_by_text("Add a point.")).to_be_visible()
    page.emulate_media(reduced_motion="reduce")
    for x, y in ((-0.5, -0.3), (0.5, 0.3), (0, 0)):
        plane.click(position=at(plane, x, y))
    expect(figure(page, "points")).to_have_text("3")
    expect(figure(page, "outside the tube")).to_have_text("0")
    for path, height in zip(plane.locator(".margin, .boundary").all(), (-0.1, 0.1, 0), strict=True):
        x, y = vertices(path).T
        np.testing.assert_allclose(y, 0.4 * x + height, atol=0.01)  # the flattest tube that holds them

    page.get_by_label("Task").select_option("classification")
    expect(page.get_by_text("Add a point of class A and one of class B.")).to_be_visible()


def test_it_works_by_touch_on_a_phone(open_page, server):
    page = open_page(server, has_touch=True, viewport={"width": 360, "height": 700}, color_scheme="dark")
    plane = empty_plane(page)
    plane.tap(position=at(plane, -0.5, 0))
    page.get_by_text("Class B", exact=True).tap()
    plane.tap(position=at(plane, 0.5, 0))
    expect(figure(page, "support vectors")).to_have_text("2")
    assert fits_sideways(page)

    scrolled = page.evaluate("scrollY")
    swipe(page, plane, (0.5, 0), (0.5, 0.6))
    expect(plane.locator("g:has(> .sized)").last).to_have_attribute("transform", re.compile(r" 0\.(59|6)"))
    assert page.evaluate("scrollY") == scrolled
    swipe(page, plane, (0, -0.6), (0, 0.6))
    page.wait_for_function("before => scrollY > before", arg=scrolled)
    np.testing.assert_allclose(places(plane), [[-0.5, 0], [0.5, 0.6]], atol=0.02)


def test_a_failure_is_on_screen_on_a_phone_and_can_be_retried(open_page, server):
    page = open_page(server, viewport={"width": 360, "height": 700})
    empty_plane(page)
    page.route("**/playground", lambda route: route.fulfill(body="{"))  # a reply that was cut off
    press(page, "Blobs")
    message = page.get_by_role("alert").filter(has_text="did not answer")
    for end in (0, 5000):
        page.evaluate("end => scrollTo(0, end)", end)
        expect(message).to_be_in_viewport(ratio=1)
    page.unroute("**/playground")
    press(message, "Try again")
    expect(message).to_have_count(0)
    expect(figure(page, "support vectors")).to_have_text(re.compile(r"\d"))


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
