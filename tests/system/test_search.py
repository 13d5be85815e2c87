"""Searching the lists, on each database."""

from tests.support.postgres import on_both_databases
from tests.system.console.steps import PETS


@on_both_databases
def test_a_search_is_plain_text_in_any_case_and_covers_every_page(launch):
    server = launch().ready()

    def found(route, search, **query):
        page = server.http.get(route, params={"search": search, **query}).raise_for_status().json()
        return [item["name"] for item in page["items"]], page["total"]

    for name in ("ÉTÉ 100%.csv", "a_b.csv", "axb.csv"):
        server.upload("/datasets/file", PETS, name)
    assert found("/datasets", "été") == found("/datasets", "%") == (["ÉTÉ 100%.csv"], 1)
    assert found("/datasets", "A_B") == (["a_b.csv"], 1)
    assert found("/datasets", "b.csv", limit=1, offset=1) == (["a_b.csv"], 2)
    assert found("/datasets", "\0'") == ([], 0)
    assert found("/datasets", "")[1] == 3

    server.train()
    server.train_file(PETS, target="kind", name="Pets")
    assert found("/models", "pET") == found("/jobs", "pET") == found("/jobs", "KIND") == (["Pets"], 1)
    assert found("/models", "pet", name="other") == found("/jobs", "pet", status="failed") == ([], 0)
