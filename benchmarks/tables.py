"""Results as Markdown tables."""

import os
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from statistics import geometric_mean

from benchmarks.contenders import SVMD
from benchmarks.measuring import Measurement
from svmd.solver.control import available_cores

# By problem, then by the contender's title.
Results = Mapping[str, Mapping[str, Measurement]]
Seconds = Mapping[str, Mapping[str, float]]

CONVERGED_WORDS = {True: "yes", False: "NO", None: "not reported"}


def markdown(rows: Sequence[Mapping[str, str]]) -> str:
    """One table, with a column for each key."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def setting(*packages: str) -> str:
    versions = ", ".join(f"{package} {version(package)}" for package in ("numpy", "scipy", *packages))
    machine = f"{available_cores()} cores ({platform.machine()}), load {os.getloadavg()[0]:.1f} at the start"
    return f"{machine}; Python {platform.python_version()}, {versions}."


def speed_table(seconds: Seconds) -> str:
    """Seconds, and how many times longer than svmd each peer takes."""
    rows = [{"problem": problem, **_speed_cells(times)} for problem, times in seconds.items()]
    if len(rows) > 1:
        titles = [
            title for title in next(iter(seconds.values())) if all(title in each for each in seconds.values())
        ]
        means = {title: geometric_mean(times[title] for times in seconds.values()) for title in titles}
        rows.append({"problem": "**geometric mean**", **_speed_cells(means)})
    return markdown(rows)


def _speed_cells(times: Mapping[str, float]) -> dict[str, str]:
    ours = times[SVMD.title]
    peers = {title: seconds for title, seconds in times.items() if title != SVMD.title}
    return {
        **{f"{title}, s": f"{seconds:.3g}" for title, seconds in times.items()},
        **{f"{title} ÷ svmd": f"{seconds / ours:.2f}×" for title, seconds in peers.items()},
    }


def quality_table(results: Results) -> str:
    return markdown(
        [
            {
                "problem": problem,
                **{f"{title} score": f"{run.score:.2%}" for title, run in runs.items()},
                **{f"{title} converged": CONVERGED_WORDS[run.converged] for title, run in runs.items()},
            }
            for problem, runs in results.items()
        ]
    )
