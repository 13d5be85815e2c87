"""The Python estimator, from its docstrings."""

import inspect
import re
from dataclasses import fields

from svmd import SVC
from svmd.solver.certificate import Certificate
from tools.reference.markdown import page, table


def estimator_page() -> str:
    summary, *sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(SVC) or "", flags=re.MULTILINE)
    defaults = "".join(
        f"    {name}={parameter.default!r},\n"
        for name, parameter in inspect.signature(SVC).parameters.items()
    )
    blocks = [summary.strip(), f"```\nsvmd.SVC(\n    *,\n{defaults})\n```"]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        blocks += [f"## {title}", _entries(text)]
    names = ", ".join(f"`{field.name}`" for field in fields(Certificate))
    certificate = (
        f"Each of `certificates_` has {names}. They mean what they do in a [Machine](replies.md#machine)."
    )
    return page("The estimator", *blocks, "## Methods", _methods(), "## Certificate", certificate)


def _entries(section: str) -> str:
    """A numpydoc section: a line of `names : type`, then an indented description."""
    rows = []
    for heading, description in re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", section, re.MULTILINE):
        names, _, kind = heading.partition(" : ")
        rows.append([", ".join(f"`{name}`" for name in names.split(", ")), kind, description])
    return table(["name", "type", "meaning"], rows)


def _methods() -> str:
    """Those that svmd defines. scikit-learn adds its `set_*_request` methods to the class too."""
    rows = []
    for name in vars(SVC):
        method = getattr(SVC, name)
        if inspect.isfunction(method) and method.__module__ == SVC.__module__ and not name.startswith("_"):
            arguments = ", ".join(list(inspect.signature(method).parameters)[1:])
            rows.append([f"`{name}({arguments})`", method.__doc__ or "As in scikit-learn."])
    return table(["method", "meaning"], rows)
