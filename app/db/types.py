"""Column types that behave alike on SQLite and Postgres."""

import json
from typing import Any

from sqlalchemy import Dialect, String, Text, TypeDecorator


class Key(TypeDecorator[str]):
    """An id or name in plain ASCII. Looking for other text finds nothing, where NUL would fail Postgres."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode("unicode_escape").decode()


class JsonText(TypeDecorator[Any]):
    """JSON that only we parse: Postgres's own types refuse infinity, and jsonb refuses NUL as well."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)
