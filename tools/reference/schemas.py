"""JSON schemas as tables: the options of requests, and the fields of replies."""

from typing import Any

from tools.reference.markdown import literal, page, table

Schema = dict[str, Any]
BOUNDS = {
    "minimum": "≥ {}",
    "exclusiveMinimum": "> {}",
    "maximum": "≤ {}",
    "exclusiveMaximum": "< {}",
    "maxItems": "at most {} items",
    "maxLength": "at most {} characters",
    "pattern": "matching {}",
}


def is_request(name: str) -> bool:
    return name.endswith("Request")


def type_of(schema: Schema, show_null: bool = False) -> str:
    """The type in words, with its allowed values and a link to each named schema."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}]({'options' if is_request(name) else 'replies'}.md#{name.lower()})"
    if "anyOf" in schema:
        choices = [each for each in schema["anyOf"] if show_null or each.get("type") != "null"]
        return " or ".join(type_of(each, show_null) for each in choices)
    if "enum" in schema:
        return ", ".join(map(literal, schema["enum"]))
    kind = "file" if schema.get("format") == "binary" else schema.get("type", "any")
    if "additionalProperties" in schema:  # a record does not state its type
        kind = "object"
    if kind == "array":
        item = type_of(schema.get("items", {}), show_null)
        kind = f"list of ({item})" if " or " in item else f"list of {item}"
    bounds = [text.format(literal(schema[key])) for key, text in BOUNDS.items() if key in schema]
    return ", ".join([kind, *bounds])


def option_row(name: str, schema: Schema, required: bool) -> list[str]:
    default = "" if schema.get("default") is None else literal(schema["default"])
    return [f"`{name}`", type_of(schema), "required" if required else default, schema.get("description", "")]


def options_page(schemas: dict[str, Schema]) -> str:
    blocks = []
    for name, schema in schemas.items():
        if is_request(name):
            required = schema.get("required", [])
            rows = (option_row(key, field, key in required) for key, field in schema["properties"].items())
            options = table(["option", "values", "default", "meaning"], rows)
            blocks += [f"## {name}", schema.get("description", ""), options]
    introduction = (
        "The body of each [route](routes.md). An unknown option is refused. In a form, a list is a repeated "
        "field, and a blank field counts as not sent."
    )
    return page("Options", introduction, *blocks)


def replies_page(schemas: dict[str, Schema]) -> str:
    blocks = []
    for name, schema in schemas.items():
        if not is_request(name):
            rows = (
                [f"`{key}`", type_of(field, show_null=True), field.get("description", "")]
                for key, field in schema["properties"].items()
            )
            blocks += [f"## {name}", schema.get("description", ""), table(["field", "type", "meaning"], rows)]
    return page("Replies", "The fields of what each [route](routes.md) answers.", *blocks)
