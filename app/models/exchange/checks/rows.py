"""Checks what a model of any algorithm keeps of its training rows."""

from dataclasses import dataclass
from math import comb

import numpy as np
from pydantic import Field

from svmd.app.errors import Severity
from svmd.app.models.exchange.checks.contents import Contents, Count, Exact
from svmd.app.models.exchange.errors import Allowance
from svmd.app.models.schemas import ModelSummary
from svmd.solver.matrices import Indices


@dataclass(frozen=True)
class Layout:
    """What the summary and the preparation have settled, and every array must agree with."""

    model: ModelSummary
    n_classes: int
    width: int
    sparse: bool
    allowance: Allowance  # for what loading it builds

    @property
    def n_machines(self) -> int:
        return comb(self.n_classes, 2)


class _Finding(Exact):
    code: str
    severity: Severity
    message: str
    evidence: str
    advice: str
    rows: list[Count] | None = Field(fail_fast=True)


class Findings(Exact):
    findings: list[_Finding] = Field(max_length=100, fail_fast=True)


def check_training_rows(diagnostics: Contents, layout: Layout) -> Indices:
    """Gives each row's class."""
    n, n_classes = layout.model.n_rows or 0, layout.n_classes
    y = diagnostics.integers("y", (n,), most=n_classes - 1)
    diagnostics.require(np.bincount(y, minlength=n_classes).all(), "a class has no row")
    diagnostics.integers("row_numbers", (n,))
    diagnostics.floats("margins", (n, n_classes - 1))
    return y
