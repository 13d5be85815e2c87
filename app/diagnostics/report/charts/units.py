"""An axis that shows one prepared feature in the user's units."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis

from svmd.app.data.features.interface import Preparation
from svmd.solver.matrices import Floats


@dataclass(frozen=True)
class Units:
    preparation: Preparation
    feature: int

    @property
    def title(self) -> str:
        return self.preparation.features[self.feature]

    def place(self, prepared: Floats) -> Floats:
        origin = self._restored(0)
        if isinstance(origin, float):
            return prepared * float(self.preparation.spread[self.feature]) + origin
        return prepared

    def mark(self, axis: Axis) -> None:
        """Numbers mark themselves. A date is placed as it was prepared, and needs writing out."""
        if isinstance(self._restored(0), str):
            ticks = np.linspace(*axis.get_view_interval(), 7)[1::2]
            moments = [str(self._restored(tick)) for tick in ticks]
            days = [moment.partition("T")[0] for moment in moments]
            lines = [moment.replace("T", "\n") for moment in moments]
            axis.set_ticks(ticks, days if len(set(days)) == len(days) else lines)

    def _restored(self, prepared: float) -> float | str | None:
        """None for a category or a word, which is a part of its column and has no unit."""
        if self.title != self.preparation.columns[self.preparation.sources[self.feature]]:
            return None
        row = np.zeros(len(self.preparation.features))
        row[self.feature] = prepared
        value: float | str = self.preparation.to_record(row)[self.title]
        return value
