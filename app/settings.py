"""Settings, read from SVMD_* environment variables."""

from contextlib import suppress
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

MEBIBYTE = 1 << 20


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Keys = Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_split)]
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SVMD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    database_url: str = Field(
        default_factory=lambda: f"sqlite:///{user_data_path('svmd') / 'svmd.db'}", repr=False
    )
    api_keys: Keys = ()
    predict_keys: Keys = ()
    allow_no_key: bool = False
    allowed_hosts: Names = ()
    cors_origins: Names = ()
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    max_json_bytes: PositiveInt = 128 * MEBIBYTE
    max_upload_bytes: PositiveInt = 512 * MEBIBYTE
    max_expanded_bytes: PositiveInt = 1024 * MEBIBYTE
    max_columns: PositiveInt = 20_000
    max_libsvm_index: PositiveInt = 5_000_000
    max_prepared_cells: PositiveInt = 250_000_000
    max_grid_cells: PositiveInt = 400
    max_classes: int = Field(default=256, ge=2)
    model_cache_bytes: PositiveInt = 1024 * MEBIBYTE
    node_timeout_seconds: float = Field(default=10, ge=1)

    @field_validator("database_url")
    @classmethod
    def _names_a_database(cls, text: str) -> str:
        """No message may quote the text, which holds a password."""
        if text.startswith("sqlite:"):
            if not text.startswith("sqlite:///") or text.removeprefix("sqlite:///") in ("", ":memory:"):
                raise ValueError("it must name a SQLite file, as in sqlite:////var/lib/svmd/svmd.db")
            return text
        if text.count("@") > 1:  # the rest of the password would be taken for the host, and shown
            raise ValueError("write each @ in the user name or password as %40")
        with suppress(ArgumentError, ValueError):
            url = make_url(text)
            if url.drivername in ("postgres", "postgresql", "postgresql+psycopg") and url.database:
                return url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)
        raise ValueError("it must look like postgresql://user:password@host/database or sqlite:///svmd.db")

    @property
    def database_label(self) -> str:
        """The URL for messages: without the password, or the query, which may hold one too."""
        return make_url(self.database_url).set(query={}).render_as_string()
