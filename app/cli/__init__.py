"""The `svmd` command.

Each command imports what it needs, because `--help` and every pool process import this module too.
"""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from svmd.version import __version__

if TYPE_CHECKING:
    from svmd.app.settings import Settings

# Each is a module of this package. Its flags come from a request's schema, which is slow to import.
FILE_COMMANDS = {
    "train": "Train a model on a file.",
    "predict": "Append a model's predictions to the rows of a file.",
    "evaluate": "Score a model on a labelled file.",
}
GC_THRESHOLD = 200_000  # objects. Folds import scikit-learn later, and the default of 700 slows that too


class _Commands(TyperGroup):
    """Lists a stand-in for each of FILE_COMMANDS, and builds the real command once it is chosen."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name not in FILE_COMMANDS:
            return name, command, rest
        gc.disable()  # collections would take a quarter of the import time
        command = file_command(name)
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        gc.enable()
        return name, command, rest


def file_command(name: str) -> Any:
    module = import_module(f"{__name__}.{name}")
    single = typer.Typer(add_completion=False, rich_markup_mode=None)  # Rich's table cuts long flags short
    # A flag may also be spelt as its field is, such as --time_limit.
    spellings = {"token_normalize_func": lambda token: token.replace("_", "-")}
    single.command(name, help=FILE_COMMANDS[name], context_settings=spellings)(getattr(module, name))
    return typer.main.get_command(single)


cli = typer.Typer(
    cls=_Commands,
    help="Train, use and serve support vector machines. Settings are SVMD_* environment variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name, _help in FILE_COMMANDS.items():
    cli.command(_name, help=_help)(lambda: None)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"svmd {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[
        int | None, typer.Option(min=0, help="Training processes; 0 for none.", show_default="the cores")
    ] = None,
) -> None:
    """Run the API and the training processes."""
    with _settings() as settings:
        from svmd.app import server

        server.serve(settings, host, port, workers)


@cli.command()
def worker(
    workers: Annotated[
        int | None, typer.Option(min=1, help="Training processes.", show_default="the cores")
    ] = None,
) -> None:
    """Run training processes alone. They take the jobs of every API on the same database."""
    with _settings() as settings:
        from svmd.app import server

        server.work(settings, workers)


@cli.command()
def migrate() -> None:
    """Create or update the database's tables. `serve` and `worker` do this too."""
    with _settings() as settings:
        from svmd.app import server

        server.migrate_all(settings)
        typer.echo(f"{settings.database_label} is up to date.")


@cli.command()
def openapi() -> None:
    """Print the OpenAPI document, for a client generator. No server or database is needed."""
    from svmd.app.main import describe_api

    typer.echo(json.dumps(describe_api(), indent=2))


@contextmanager
def _settings() -> Iterator["Settings"]:
    """Yields the settings. Invalid settings or an unusable database exit with one line and no traceback."""
    gc.disable()  # collections would take a quarter of the import time; the server enables them again
    from sqlalchemy.exc import DatabaseError

    from svmd.app.db.migrate import MigrationError
    from svmd.app.errors import ProblemError
    from svmd.app.settings import read_settings
    from svmd.solver.errors import SolverError

    try:
        settings = read_settings()
    except ProblemError as error:
        _exit(str(error))
    try:
        yield settings
    except DatabaseError as error:
        _exit(f"Cannot use {settings.database_label}: {' '.join(str(error.orig).split())}")
    except MigrationError as error:
        _exit(f"Cannot use {settings.database_label}: {error}")
    except SolverError as error:
        _exit(f"Cannot start. {error}")
    except OSError as error:
        _exit(f"Cannot start: {error}.")


def _exit(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
