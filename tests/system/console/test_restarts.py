"""Open pages while the server is stopped, and once it is back."""

from contextlib import closing

import httpx
from playwright.sync_api import expect

from tests.support.live import LINE, Server, Worker
from tests.system.console.steps import open_tab, press, shown_model

AWAY = "The service did not answer"


def stop(server):
    server.process.terminate()
    server.process.wait()


def successor(server, **settings):
    """A server with the same address and database."""
    return closing(Server(server.folder, port=httpx.URL(server.url).port, **settings))


def test_a_list_a_link_a_tab_and_a_report_recover_by_themselves(open_page, tmp_path):
    with closing(Server(tmp_path)) as server:
        server.ready().train(name="before")
        jobs, home, model = (open_page(server) for _ in range(3))
        jobs.goto("/#/?list=jobs")
        expect(job := jobs.get_by_role("link", name="Training: before")).to_be_visible()
        home.goto("/#/")
        expect(link := home.get_by_role("link", name="before@1")).to_be_visible()
        held = []
        model.route("**/report", lambda route: held.append(route), times=1)
        with model.expect_request("**/report"):
            model.goto("/#/models/before")
        expect(model.get_by_text("Drawing the charts")).to_be_visible()
        address = link.get_attribute("href")
        stop(server)

    expect(jobs.get_by_role("tabpanel")).to_contain_text(AWAY)
    home.get_by_role("link", name="Playground").click()
    expect(home.get_by_role("alert")).to_contain_text(AWAY)
    home.evaluate("address => location.assign(address)", address)
    expect(home.get_by_role("heading", name="could not be shown")).to_be_visible()
    held[0].continue_()
    expect(model.get_by_role("tabpanel")).to_contain_text(AWAY)
    press(model, "Try again")
    expect(model.get_by_role("tabpanel")).to_contain_text(AWAY)
    expect(monitor := open_tab(model, "Monitor")).to_contain_text(AWAY)

    with successor(server, workers=0) as server:
        server.ready()
        expect(job).to_be_visible()
        expect(home.get_by_role("heading", name="before")).to_be_visible()
        expect(monitor).to_contain_text("has logged no predictions yet")
        expect(open_tab(model, "Overview").locator("#margins svg")).to_be_visible()


def test_a_worker_gets_time_to_start_after_each_restart(open_page, tmp_path):
    with closing(Server(tmp_path, workers=0)) as server:
        page = open_page(server.ready())
        page.clock.install()
        page.goto(f"/#/jobs/{server.submit(LINE | {'name': 'patient'})}")
        expect(warnings := page.get_by_role("list", name="Warnings")).to_contain_text("takes a moment")
        page.clock.fast_forward(31_000)
        expect(warnings).to_contain_text("Start `svmd worker`")
        stop(server)
    expect(warnings).to_contain_text("The job is kept")

    with successor(server, workers=0) as server:
        server.ready()
        expect(warnings).to_contain_text("worker")
        assert "takes a moment" in warnings.inner_text()
        with closing(Worker(tmp_path)):
            assert shown_model(page, server)["name"] == "patient"
