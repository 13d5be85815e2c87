"""Runs machines round by round. It alone decides what steps in lockstep and what gets the threads."""

from collections.abc import Callable, Generator
from typing import Protocol

from .certificate import Solution
from .lockstep import FEWEST_BLOCKS, run_lockstep
from .smo import Block, run_smo
from .threads import Threads

LOCKSTEP_ROWS = 256  # on a larger block a NumPy call is no longer mostly overhead


class Method(Protocol):
    @property
    def progress(self) -> float: ...

    def solve(self) -> Generator[Block | None, None, Solution]: ...


def drive(methods: list[Method], threads: Threads, report: Callable[[float], None]) -> list[Solution]:
    """`report` gets the number of machines solved so far, with a fraction for each unfinished one."""
    running = {index: method.solve() for index, method in enumerate(methods)}
    waiting: list[Block | None] = [None] * len(methods)
    solutions: dict[int, Solution] = {}

    def advance(index: int) -> None:
        waiting[index] = None
        try:
            waiting[index] = next(running[index])
        except StopIteration as stop:
            solutions[index] = stop.value
            del running[index]

    while running:
        threads.each(advance, list(running))
        _solve_blocks([block for block in waiting if block])
        report(len(solutions) + sum(methods[index].progress for index in running))
    return [solutions[index] for index in range(len(methods))]


def _solve_blocks(blocks: list[Block]) -> None:
    if len(blocks) >= FEWEST_BLOCKS:
        small = [block for block in blocks if len(block.beta) <= LOCKSTEP_ROWS]
        for precision in {block.K.dtype for block in small}:
            run_lockstep([block for block in small if block.K.dtype == precision])
    for block in blocks:
        if not block.solved:
            run_smo(block)
