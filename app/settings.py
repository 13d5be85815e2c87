"""Settings, read from SVMD_* environment variables."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote, urlencode

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from svmd.app.errors import ProblemError
from svmd.app.logs.lines import IS_TERMINAL

MEBIBYTE = 1 << 20
POSTGRES_PORT = "5432"
KEY = r"[!#-&(-+\--~]+"  # printable ASCII except spaces, quotes and commas


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _expand_home(url: str) -> str:
    """svmd 0.1.0 made a folder named `~` instead. A database that is there stays in use."""
    path = url.removeprefix("sqlite:///")
    if not path.startswith("~/") or Path(path.partition("?")[0]).exists():
        return url
    return f"sqlite:///{Path.home()}{path[1:]}"


def _parse_postgres_url(text: str) -> URL:
    """Moves libpq's `host1:port1,host2:port2` to the query, where SQLAlchemy expects several hosts."""
    if not (parts := re.fullmatch(r"([\w+]+://(?:[^@]*@)?+)([^/?]*,[^/?]*)(/.*)", text)):
        return make_url(text)
    hosts, ports = [], []
    for address in parts[2].split(","):
        if not (found := re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::(\d+))?", address)):
            raise ValueError("not a host and a port")
        hosts.append(unquote(found[1] or found[2]))
        ports.append(found[3])
    query = {"host": ",".join(hosts)}
    if any(ports):
        query["port"] = ",".join(port or POSTGRES_PORT for port in ports)
    url = make_url(parts[1] + parts[3])
    return url.set(query=query | dict(url.query))


Keys = Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_split)]
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SVMD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    database_url: str = Field(
        default_factory=lambda: f"sqlite:///{user_data_path('svmd') / 'svmd.db'}",
        repr=False,
        description="A SQLite file on a local disk, as in sqlite:////var/lib/svmd/svmd.db, or "
        "postgresql://user:password@host/database with any libpq options. By default svmd.db in "
        "the user's data folder.",
    )
    api_keys: Keys = Field(
        default=(), description="Keys that may do everything, in ASCII without spaces or quotes."
    )
    predict_keys: Keys = Field(default=(), description="Keys that may only predict.")
    allow_no_key: bool = Field(default=False, description="Listen beyond loopback without a key.")
    allowed_hosts: Names = Field(
        default=(),
        description="The names that the service is called by, besides localhost and IP addresses; or *. If "
        "it is empty, a service with keys answers to any name.",
    )
    cors_origins: Names = Field(
        default=(),
        description="Other sites whose pages may call the service; or *, which without a key lets any page "
        "that you visit read and delete models.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="warning leaves out jobs, and requests that do not end in a 5xx."
    )
    max_json_bytes: PositiveInt = Field(default=128 * MEBIBYTE, description="Limits a JSON body.")
    max_upload_bytes: PositiveInt = Field(default=1536 * MEBIBYTE, description="Limits a file, as sent.")
    max_pending_bytes: PositiveInt = Field(
        default=2048 * MEBIBYTE,
        description="Limits the memory and temporary files that large bodies hold together until a helper "
        "process takes them, and the helpers' replies. A JSON body of 64 KiB to 1 MiB in progress counts "
        "20 times. Beyond it a request gets 503 server_busy.",
    )
    helper_processes: PositiveInt = Field(
        default=2,
        description="How many of the largest requests are handled at once. The others wait. A request that "
        "waits for its job holds no helper. A helper starts on first use, in about a second, and stops "
        "after ten idle minutes.",
    )
    transfer_timeout_seconds: float = Field(
        default=60,
        gt=0,
        description="How long a client may take over each MiB of a large body or reply. A slower upload "
        "gets 408, and a slower reader is disconnected.",
    )
    keep_alive_seconds: PositiveInt = Field(
        default=75, description="How long an idle connection stays open. Keep it above the load balancer's."
    )
    max_expanded_bytes: PositiveInt = Field(
        default=1536 * MEBIBYTE, description="Limits what a file unpacks to, and a table at 8 bytes a cell."
    )
    max_columns: PositiveInt = Field(default=100_000, description="Limits the columns of a table.")
    max_libsvm_index: PositiveInt = Field(
        default=5_000_000, description="Limits LIBSVM feature numbers and the width of X."
    )
    max_prepared_cells: PositiveInt = Field(
        default=250_000_000,
        description="Limits rows × features after preparation, or the stored values if they are sparse. A "
        "model keeps the limit that it was trained under.",
    )
    max_grid_cells: PositiveInt = Field(
        default=400, description="Limits the pairs of C and gamma in one search."
    )
    # Rows are 3 deep, and the parser stops at 200.
    max_nesting: int = Field(default=64, ge=3, le=200, description="Limits the depth of lists and objects.")
    max_queued_jobs: PositiveInt = Field(default=1000, description="Limits the waiting jobs of all servers.")
    max_wait_seconds: float = Field(default=3600, ge=0, description="Limits the wait parameter.")
    max_classes: int = Field(default=256, ge=2, description="Limits the classes of a model.")
    model_cache_bytes: PositiveInt = Field(
        default=1024 * MEBIBYTE, description="Memory for loaded models. A larger model is held alone."
    )
    node_timeout_seconds: float = Field(
        default=10, ge=1, description="How long a node may miss heartbeats before its jobs run again."
    )
    database_timeout_seconds: float = Field(
        default=5,
        ge=0.5,
        le=3600,
        description="How long the database may be unresponsive. It does not limit a query.",
    )
    training_niceness: int = Field(
        default=5,
        ge=0,
        le=19,
        description="Added to the niceness of training processes. A higher value favours predictions and "
        "other programs, and slows training on a busy machine.",
    )
    job_memory_bytes: PositiveInt | None = Field(
        default=None, description="Limits one job. By default 75% of the machine's or container's memory."
    )
    device: Literal["cpu", "cuda"] = Field(
        default="cpu", description="Where kernel products run. cuda needs CuPy and an NVIDIA GPU."
    )
    dask_scheduler: str | None = Field(
        default=None,
        description="A Dask scheduler, as in tcp://scheduler:8786. Its workers share large fits and tuning.",
    )
    job_retention_seconds: float = Field(
        default=30 * 86_400,
        ge=1,
        le=1e10,
        description="How long a job is kept after it ends. Its model stays.",
    )
    prediction_log_retention_seconds: float = Field(
        default=90 * 86_400,
        ge=1,
        le=1e10,
        description="How long a row that was predicted with an id is kept, and so how late its label may be.",
    )
    prediction_log_bytes: PositiveInt = Field(
        default=2048 * MEBIBYTE,
        description="Limits the logged rows of all models, at their length in JSON plus 200 bytes each. "
        "Beyond it, the model with the largest log loses its oldest rows.",
    )
    prediction_log_buffer_bytes: PositiveInt = Field(
        default=256 * MEBIBYTE,
        description="Limits the memory of the rows that wait to be logged. Rows that do not fit, or that "
        "wait for over an hour, are dropped and counted in svmd_log_dropped_rows_total.",
    )

    @field_validator("database_url")
    @classmethod
    def _check_database_url(cls, text: str) -> str:
        """Error messages must not quote the URL, which may hold a password."""
        if text.startswith("sqlite:"):
            if not text.startswith("sqlite:///") or text.removeprefix("sqlite:///") in ("", ":memory:"):
                raise ValueError("it must name a SQLite file, as in sqlite:////var/lib/svmd/svmd.db")
            return _expand_home(text)
        if text.count("@") > 1:  # the rest of the password would be taken for the host, and shown
            raise ValueError("write each @ in the user name or password as %40")
        with suppress(ArgumentError, ValueError):
            url = _parse_postgres_url(text)
            if url.drivername in ("postgres", "postgresql", "postgresql+psycopg") and url.database:
                return url.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)
        raise ValueError("it must look like postgresql://user:password@host/database or sqlite:///svmd.db")

    @field_validator("api_keys", "predict_keys", mode="before")
    @classmethod
    def _check_key_list(cls, value: object) -> object:
        """Rejects a lone comma, which would mean no keys, and a JSON list, which would give wrong keys."""
        if isinstance(value, str) and not re.fullmatch(rf"[\s,]*{KEY}(\s*,[\s,]*{KEY})*[\s,]*", value):
            raise ValueError("it must be keys with commas between them, in ASCII with no spaces or quotes")
        return value

    @field_validator("predict_keys")
    @classmethod
    def _check_keys_are_distinct(cls, keys: Keys, info: ValidationInfo) -> Keys:
        if set(keys) & set(info.data.get("api_keys", ())):
            raise ValueError("one of them is also in SVMD_API_KEYS, so it could do more than predict")
        return keys

    @field_validator("allowed_hosts")
    @classmethod
    def _check_host_names(cls, names: Names) -> Names:
        if not all(re.fullmatch(r"\*|[\w.-]+", name, re.ASCII) for name in names):
            raise ValueError("it must be names with no scheme or port, as in svmd.example.com,api; or *")
        return tuple(name.lower().removesuffix(".") for name in names)

    @field_validator("cors_origins")
    @classmethod
    def _check_origins(cls, origins: Names) -> Names:
        """Normalises each origin to the form that browsers send."""
        if not all(re.fullmatch(r"\*|[\w+.-]+://[\w.:\[\]-]+/?", origin, re.ASCII) for origin in origins):
            raise ValueError("it must be origins with no path, as in https://app.example.com; or *")
        plain = (origin.lower().removesuffix("/") for origin in origins)
        return tuple(each.removesuffix(":443" if each.startswith("https:") else ":80") for each in plain)

    @property
    def has_keys(self) -> bool:
        return bool(self.api_keys or self.predict_keys)

    @property
    def effective_log_level(self) -> str:
        """A terminal shows only warnings and errors, unless SVMD_LOG_LEVEL is set."""
        return "warning" if IS_TERMINAL and "log_level" not in self.model_fields_set else self.log_level

    @property
    def database_label(self) -> str:
        """The URL for messages, with the password masked. The query may hold one too, so only hosts stay."""
        url = make_url(self.database_url)
        hosts = {name: url.query[name] for name in ("host", "port") if name in url.query}
        label = url.set(query={}).render_as_string()
        return f"{label}?{urlencode(hosts, doseq=True, safe=',/:')}" if hosts else label


def read_settings() -> Settings:
    """For a command. The error names the variable, and not its value, which may be a secret."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        detail = f"SVMD_{str(first['loc'][0]).upper()} is not valid. {first['msg']}."
        raise ProblemError("invalid_value", detail) from None
