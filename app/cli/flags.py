"""Gives a command a flag for each field of a form, and names those flags in the service's messages."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Generic, TypeVar

import typer

from svmd.app.http.forms import Form, list_fields, list_items, validate_form
from svmd.app.http.uploads import Upload

Command = TypeVar("Command", bound=Callable[..., None])

Url = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Use this server, with the key in SVMD_API_KEY. By default, use none."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the reply, or the error, as JSON.")]
ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A model's archive. With --url: its id, name, name@version or name@alias on that server.",
    ),
]

POSITIONAL = ("file", "model_id")
METAVARS = {"integer": "N", "number": "NUMBER", "array": "A,B,…"}
# Finds field names in a message. Quoted text is the user's, and is left alone. A plain word such as `folds`
# counts as a field only after a cue such as "raise".
MENTION = re.compile(
    r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | (?P<cue>\b(?i:raise|lower|under|try|choose|give|send|leave|column\ in)\ )?
      (?<![\w./-])(?P<name>\w+)(?:=(?P<value>\w*))?""",
    re.VERBOSE,
)


class Flags(Generic[Form]):
    """Values stay text until the form validates them, so a flag takes just what /train/file's field does."""

    def __init__(self, schema: type[Form], renamed: Mapping[str, str] | None = None) -> None:
        self._schema = schema
        self._properties = schema.model_json_schema()["properties"]
        self.file_help = f"{self._properties['file']['description']} - is standard input."
        # The target comes first, and the fields that every form shares last.
        names = ["target", *(name for base in schema.__mro__ for name in _own_fields(base))]
        self.of_field = {
            name: "--" + (renamed or {}).get(name, name).replace("_", "-")
            for name in names
            if name in self._properties and name not in POSITIONAL
        }

    def add_to(self, command: Command) -> Command:
        """Replaces the command's `**fields` in the signature that Typer reads."""
        *own, _ = inspect.signature(command).parameters.values()
        vars(command)["__signature__"] = inspect.Signature([*own, *map(self._parameter, self.of_field)])
        return command

    def describe(self, name: str, description: str) -> None:
        """Replaces the help of a flag that means more than its field does."""
        self._properties[name]["description"] = description

    def given(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The fields that have a value. As in a form, an empty text is none."""
        given = {name: value for name, value in fields.items() if value not in (None, "")}
        for name, is_free_text in list_fields(self._schema).items():
            texts = filter(None, given.pop(name, ()))
            if items := [item for text in texts for item in list_items(text, is_free_text)]:
                given[name] = items
        return given

    def form(self, file: Upload, given: dict[str, Any]) -> Form:
        return validate_form(self._schema, given | {"file": file})

    def reword(self, message: str, field: str | None = None) -> str:
        """Writes "send task=regression" as "send --task regression". `field` is the one at fault."""

        def replace(found: re.Match[str]) -> str:
            cue, name, value = found["cue"] or "", found["name"], found["value"]
            is_subject = name == field and not found.start()
            if name not in self.of_field or not (cue or is_subject or value is not None or "_" in name):
                return found[0]
            flag = self.of_field[name]
            if value in ("true", "false"):
                return cue + (flag if value == "true" else _negated(flag))
            return cue + (flag if value is None else f"{flag} {value}")

        reworded = MENTION.sub(replace, message)
        if (flag := self.of_field.get(field or "")) and not re.search(f"--(no-)?{flag[2:]}\\b", reworded):
            return f"{flag}: {reworded}"
        return reworded

    def _parameter(self, name: str) -> inspect.Parameter:
        field, flag = self._properties[name], self.of_field[name]
        shape = next(each for each in field.get("anyOf", [field]) if each.get("type") != "null")
        kind, default = shape.get("type", ""), field.get("default")
        metavar = "|".join(map(str, shape.get("enum", ()))) or METAVARS.get(kind, "TEXT")
        option = typer.Option(
            None,
            f"{flag}/{_negated(flag)}" if kind == "boolean" else flag,
            help=self.reword(field.get("description", "")),
            metavar=None if kind == "boolean" else metavar,
            show_default=False if default is None or default is False else str(default),
        )
        annotation = {"boolean": bool | None, "array": list[str] | None}.get(kind, str | None)
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=annotation)


def _own_fields(cls: type) -> list[str]:
    inherited = {name for base in cls.__bases__ for name in getattr(base, "model_fields", ())}
    return [name for name in getattr(cls, "model_fields", ()) if name not in inherited]


def _negated(flag: str) -> str:
    return f"--no-{flag[2:]}"
