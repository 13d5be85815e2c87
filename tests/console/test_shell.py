from playwright.sync_api import expect


def test_an_unknown_address_leads_home(page):
    page.goto("/#/nowhere/%")
    expect(page.get_by_role("heading", name="Not found")).to_be_focused()
    page.get_by_role("link", name="Go to the home page").click()
    expect(page.get_by_role("link", name="Home", exact=True)).to_have_attribute("aria-current", "page")
