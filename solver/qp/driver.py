"""Runs methods round by round, sharing the threads among them, and reports how far they are."""

from collections.abc import Callable, Generator, Sequence
from typing import Protocol, TypeVar

from svmd.solver.threads import Threads

MAX_STARTED = 8  # each holds a copy of its rows until it ends

Result_co = TypeVar("Result_co", covariant=True)
Result = TypeVar("Result")


class Method(Protocol[Result_co]):
    @property
    def progress(self) -> float: ...

    def solve(self) -> Generator[None, None, Result_co]: ...


def drive(
    methods: Sequence[Method[Result]], threads: Threads, report: Callable[[float], None]
) -> list[Result]:
    """`report` gets the share that is solved, with a fraction for each unfinished method."""
    running = {index: method.solve() for index, method in enumerate(methods)}
    results: dict[int, Result] = {}
    started: set[int] = set()

    def advance(index: int) -> None:
        if index not in started and len(started) >= MAX_STARTED:
            return
        started.add(index)
        try:
            next(running[index])
        except StopIteration as stop:
            results[index] = stop.value
            started.remove(index)
            del running[index]

    while running:
        threads.each(advance, list(running))
        report((len(results) + sum(methods[index].progress for index in started)) / len(methods))
    return [results[index] for index in range(len(methods))]
