"""The Python estimators, from their docstrings."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import fields

from svmd import svm
from svmd.solver.certificate import Certificate
from tools.reference.markdown import page, table

WIDTH = 110


def estimator_page() -> str:
    blocks = [block for name in svm.__all__ for block in _section(name)]
    names = ", ".join(f"`{field.name}`" for field in fields(Certificate))
    certificate = (
        f"Each of `certificates_` has {names}. They mean what they do in a [Machine](replies.md#machine)."
    )
    return page("The estimators", *blocks, "## Certificate", certificate)


def _section(name: str) -> Iterator[str]:
    described = getattr(svm, name)
    summary, *sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(described) or "", flags=re.MULTILINE)
    signature = inspect.signature(described)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    call = f"svmd.{name}{inspect.Signature(bare)}"
    yield from (
        f"## {name}",
        summary.strip(),
        f"```\n{textwrap.fill(call, WIDTH, subsequent_indent='    ')}\n```",
    )
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        yield _entries(title.lower().removesuffix("s"), text)
    if inspect.isclass(described):
        yield _methods(described)


def _entries(what: str, section: str) -> str:
    """A numpydoc section: a line of `names : type`, then an indented description."""
    rows = []
    for heading, description in re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", section, re.MULTILINE):
        names, _, kind = heading.partition(" : ")
        rows.append([", ".join(f"`{name}`" for name in names.split(", ")), kind, description])
    return table([what, "type", "meaning"], rows)


def _methods(estimator: type) -> str:
    """Those that svmd defines. scikit-learn adds `score`, `set_params` and others."""
    rows = []
    for name, method in inspect.getmembers(estimator, inspect.isfunction):
        if method.__module__.startswith("svmd.") and not name.startswith("_"):
            arguments = ", ".join(list(inspect.signature(method).parameters)[1:])
            rows.append([f"`{name}({arguments})`", method.__doc__ or "As in scikit-learn."])
    return table(["method", "meaning"], rows)
