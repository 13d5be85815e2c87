import re

import httpx
from sqlalchemy import make_url

from tests.support.postgres import on_postgres
from tests.support.terminal import at_terminal


@on_postgres
def test_a_terminal_shows_no_password_and_shows_requests_when_asked(tmp_path, database_url):
    url = make_url(database_url)
    with at_terminal(tmp_path, database_url=database_url, log_level="info") as (read_until, _):
        text = read_until(r"Data .*\n")
        assert f":{url.password}@" not in text
        assert re.search(rf"Data +postgresql\S+/{url.database}\n", text)
        httpx.get(re.search(r"Console +(\S+)", text)[1] + "health/live", timeout=120, trust_env=False)
        assert re.match(r"\S+ INFO Request request_id=\w+ method=GET route=/health/live ", read_until("\n"))
