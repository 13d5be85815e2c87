"""One machine, as the report's sections show it."""

from dataclasses import dataclass

import numpy as np

from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.schemas import Machine
from svmd.solver.diagnostics.geometry import MachineRows


@dataclass(frozen=True)
class Panel:
    number: int  # of the machine
    machine: Machine
    rows: MachineRows
    roles: dict[str, int]  # the number of rows in each role


def panel_of(inspected: InspectedModel, machine: int) -> Panel:
    rows = inspected.machines.rows(machine)
    roles = {role: int(np.count_nonzero(rows.role == at)) for at, role in enumerate(inspected.roles)}
    return Panel(machine, inspected.describe(machine), rows, roles)
