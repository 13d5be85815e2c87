"""Finds the changes that would break a program written against an earlier release.

Every request that the old document allows must still be allowed, and every reply that the new document
allows must have been allowed by the old one. Both are one question: is one schema a subset of another?
"""

import math

# An evaluation of a model that is not a classifier has no value for these, so they may become nullable.
# Only a caller that names such a model sees the null. Never add a field that a list can hold.
CLASSIFIER_ONLY = {
    f"POST /models/{{model_id}}/{route} 200.{field}"
    for route in ("evaluate", "evaluate/file")
    for field in (
        "accuracy",
        "balanced_accuracy",
        "baseline_accuracy",
        "classes",
        "confusion_matrix",
        "per_class",
        "referral",
    )
}
ANNOTATIONS = {"default", "deprecated", "description", "discriminator", "example", "examples", "title"}
# Each keyword of a limit, with its sign (1 for an upper limit) and the keyword of its exclusive form.
LIMITS = {
    "minimum": (-1, "exclusiveMinimum"),
    "maximum": (1, "exclusiveMaximum"),
    "minLength": (-1, None),
    "maxLength": (1, None),
    "minItems": (-1, None),
    "maxItems": (1, None),
}
UNDERSTOOD = {
    *("type", "format", "enum", "items", "properties", "required", "additionalProperties"),
    *(*LIMITS, "exclusiveMinimum", "exclusiveMaximum"),
}


def lost_names(old, new, where=""):
    """What the `old` names.json has and the `new` one lacks."""
    lost = [f"{where}{name} is gone" for name in old if name not in new]
    if isinstance(old, dict):
        for name in filter(new.__contains__, old):
            lost += lost_names(old[name], new[name], f"{where}{name}: ")
    return lost


def breaking_changes(old, new):
    """A sentence for each breaking change from one OpenAPI document to another."""
    requests, replies = SchemaCheck(old, new, is_reply=False), SchemaCheck(old, new, is_reply=True)
    found = []
    for path, operations in old["paths"].items():
        for verb, before in operations.items():
            where, after = f"{verb.upper()} {path}", new["paths"].get(path, {}).get(verb)
            if after is None:
                found.append(f"{where} is gone")
                continue
            if after["operationId"] != before["operationId"]:
                found.append(f"{where} has another operationId")
            if any(each not in after.get("security", [{}]) for each in before.get("security", [{}])):
                found.append(f"{where} needs other credentials")
            found += _parameter_changes(before, after, where, requests)
            found += _body_changes(before, after, f"{where} body", requests)
            found += _reply_changes(before["responses"], after["responses"], where, replies)
    return found


def _parameter_changes(before, after, where, check):
    old, new = (
        {f"{each['in']} {each['name']}": each for each in operation.get("parameters", [])}
        for operation in (before, after)
    )
    yield from _member_changes(old, new, f"{where} ", check)
    for name, parameter in new.items():
        if parameter.get("required") and not old.get(name, {}).get("required"):
            yield f"{where} {name} is now required"


def _body_changes(before, after, where, check):
    old, new = before.get("requestBody", {}), after.get("requestBody", {})
    if new.get("required") and not old.get("required"):
        yield f"{where} is now required"
    yield from _content_changes(old, new, where, check)


def _reply_changes(old, new, where, check):
    old_successes, new_successes = ({code for code in each if code.startswith("2")} for each in (old, new))
    if old_successes != new_successes:
        yield f"{where} succeeds with other statuses"
    for status in sorted(old.keys() | new.keys()):
        if status in old_successes ^ new_successes:
            continue
        before, after = (each.get(status) or each.get("default", {}) for each in (old, new))
        yield from _content_changes(before, after, f"{where} {status}", check)
        headers = before.get("headers", {}), after.get("headers", {})
        yield from _member_changes(*headers, f"{where} {status} header ", check)


def _content_changes(before, after, where, check):
    for media_type, old in before.get("content", {}).items():
        if (new := after.get("content", {}).get(media_type)) is None:
            yield f"{where} {media_type} is gone"
        else:
            yield from check.changes(old.get("schema", {}), new.get("schema", {}), where)


def _member_changes(old, new, prefix, check):
    for name, member in old.items():
        if name in new:
            yield from check.changes(member["schema"], new[name]["schema"], prefix + name)
        else:
            yield f"{prefix}{name} is gone"


class SchemaCheck:
    """Compares a schema of the old document with one of the new, as a request or as a reply."""

    def __init__(self, old_document, new_document, is_reply):
        self.documents, self.is_reply = (old_document, new_document), is_reply

    def changes(self, old, new, where):
        sent, accepted = self._swap(*map(_alternatives, (old, new), self.documents))
        for option in sent:
            kind = option.get("type", "any value")
            if self.is_reply and kind == "null" and where in CLASSIFIER_ONLY:
                continue
            faults = [
                list(self._changes_within_type(option, other, where))
                for other in accepted
                if self._type_fits(kind, other)
            ]
            if faults:
                yield from min(faults, key=len)
            else:
                yield f"{where} {'may now be' if self.is_reply else 'no longer takes'} {kind}"

    def _swap(self, first, second):
        """Turns (old, new) into (sent, accepted), and back. The new side sends the replies."""
        return (second, first) if self.is_reply else (first, second)

    def _type_fits(self, kind, accepted):
        widened = not self.is_reply and (kind, accepted.get("type")) == ("integer", "number")
        return widened or accepted.get("type", kind) == kind

    def _changes_within_type(self, sent, accepted, where):
        if not accepted:
            return
        for keyword, (sign, exclusive) in LIMITS.items():
            if _limit(sent, keyword, sign, exclusive) > _limit(accepted, keyword, sign, exclusive):
                yield f"{where} has another {keyword}"
        if "enum" in accepted and any(value not in accepted["enum"] for value in sent.get("enum", [...])):
            yield f"{where} has another enum"
        # Any other constraint, such as a pattern, must stay as it is.
        others = accepted.keys() - UNDERSTOOD
        if sent.get("type") == accepted.get("type"):
            others |= accepted.keys() & {"format"}
        yield from (f"{where} has another {key}" for key in sorted(others) if sent.get(key) != accepted[key])

        old, new = self._swap(sent, accepted)
        if sent.get("type") == "array":
            yield from self.changes(old.get("items", {}), new.get("items", {}), f"{where}[]")
        if sent.get("type") == "object":
            yield from self._field_changes(old, new, where)

    def _field_changes(self, old, new, where):
        old_fields, new_fields = old.get("properties", {}), new.get("properties", {})
        old_others, new_others = (each.get("additionalProperties", True) for each in (old, new))
        for name, schema in old_fields.items():
            if name in new_fields:
                yield from self.changes(schema, new_fields[name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
        for name in sorted(new_fields.keys() - old_fields.keys()):
            yield from self.changes(old_others, new_fields[name], f"{where}.{name}")
        yield from self.changes(old_others, new_others, f"{where}.*")

        sent, accepted = self._swap(old, new)
        for name in sorted(set(accepted.get("required", [])) - set(sent.get("required", []))):
            yield f"{where}.{name} is now {'optional' if self.is_reply else 'required'}"


def _alternatives(schema, document):
    """The schema as a list of options that have no reference, union or annotation."""
    if isinstance(schema, bool):
        return [{}] if schema else []
    rest = {key: value for key, value in schema.items() if key not in ANNOTATIONS}
    if rest.get("not", {}).keys() == {"not"}:
        rest |= rest.pop("not")["not"]
    if "const" in rest:
        rest["enum"] = [rest.pop("const")]
    if reference := rest.pop("$ref", None):
        options = [document["components"]["schemas"][reference.rpartition("/")[2]]]
    elif not (options := rest.pop("anyOf", None) or rest.pop("oneOf", None)):
        return [rest]
    return [each | rest for option in options for each in _alternatives(option, document)]


def _limit(schema, keyword, sign, exclusive):
    """A key that is larger for a looser limit."""
    inclusive_limit = sign * schema.get(keyword, sign * math.inf), True
    return min(inclusive_limit, (sign * schema[exclusive], False)) if exclusive in schema else inclusive_limit
