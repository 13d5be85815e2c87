"""What an operator looks up: settings, commands, codes and metrics."""

import tomllib
from pathlib import Path
from typing import Any

import typer.main
from prometheus_client.parser import text_string_to_metric_families

from svmd.app.cli import FILE_COMMANDS, cli, file_command
from svmd.app.errors import STATUS_OF_CODE
from svmd.app.settings import Settings
from tools.reference.markdown import literal, page, table
from tools.reference.schemas import option_row

# For each of errors, warnings and findings: a code's meaning and its remedy.
CODES: dict[str, dict[str, list[str]]] = tomllib.loads(
    Path(__file__).with_name("codes.toml").read_text(encoding="utf-8")
)


def settings_page() -> str:
    fields = Settings.model_json_schema()["properties"]
    rows = (
        option_row(
            f"SVMD_{name.upper()}", field | ({"default": None} if field.get("default") == [] else {}), False
        )
        for name, field in fields.items()
    )
    introduction = (
        "Settings are environment variables, and a list has commas between its entries. Each server applies "
        "its own. A request past a limit stores nothing, and its error names the setting."
    )
    return page("Settings", introduction, table(["variable", "values", "default", "meaning"], rows))


def commands_page() -> str:
    group: Any = typer.main.get_command(cli)
    blocks = [group.help, "`python -m svmd` is the same command.", _flags(group)]
    for name, listed in group.commands.items():
        command = file_command(name) if name in FILE_COMMANDS else listed
        blocks += [f"## `svmd {name}`", command.help, _flags(command)]
    return page("Commands", *blocks)


def _flags(command: Any) -> str:
    rows = ([_names_of(flag), _default_of(flag), flag.help] for flag in command.params)
    return table(["flag", "default", "meaning"], rows)


def _names_of(flag: Any) -> str:
    names = [flag.metavar] if flag.param_type_name == "argument" else flag.opts + flag.secondary_opts
    return ", ".join(f"`{name}`" for name in names)


def _default_of(flag: Any) -> str:
    if isinstance(flag.show_default, str):
        return flag.show_default
    return "" if flag.default is None or flag.default is False else literal(flag.default)


def codes_page() -> str:
    errors = ([f"`{code}`", str(status), *CODES["errors"][code]] for code, status in STATUS_OF_CODE.items())
    warnings, findings = (
        [[f"`{code}`", *texts] for code, texts in sorted(CODES[kind].items())]
        for kind in ("warnings", "findings")
    )
    headings = ["meaning", "what to do"]
    return page(
        "Codes",
        "Codes are stable. The text that comes with one gives the details of your case, and may be reworded.",
        "## Errors",
        "An error is a [Problem](replies.md#problem). Under `/v2` it is `{error, code}`.",
        table(["code", "status", *headings], errors),
        "## Warnings",
        "A warning is a [Notice](replies.md#notice), in the `warnings` of a reply, a dataset or a model.",
        table(["code", *headings], warnings),
        "## Findings",
        "A [Finding](replies.md#finding) is drawn once, at training, and comes with the diagnostics.",
        table(["code", *headings], findings),
    )


def metrics_page(scrape: str) -> str:
    """`scrape` is /metrics after a training and a prediction, since only samples show their labels."""
    rows = []
    for family in text_string_to_metric_families(scrape):
        if family.name.startswith("svmd_"):
            name = family.name + ("_total" if family.type == "counter" else "")
            labels = sorted({label for sample in family.samples for label in sample.labels} - {"le"})
            rows.append([f"`{name}`", family.type, ", ".join(map(literal, labels)), family.documentation])
    introduction = (
        "`GET /metrics` gives these, with the usual `process_*` and `python_*` metrics. "
        "[Operating](../guides/operating.md#watch-the-service) says how to combine replicas."
    )
    return page("Metrics", introduction, table(["metric", "type", "labels", "meaning"], sorted(rows)))
