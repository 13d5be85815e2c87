"""Column types that behave alike on SQLite and Postgres."""

import json
from typing import Any

from sqlalchemy import Dialect, String, Text, TypeDecorator


class Key(TypeDecorator[str]):
    """An ASCII id or name. Other text is escaped, so a NUL matches nothing instead of failing in Postgres."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode("unicode_escape").decode()


class JsonText(TypeDecorator[Any]):
    """JSON stored as text, because Postgres's json types reject Infinity, and jsonb also rejects NUL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)
