"""What the commands on files share: where they print, how they fail, and how they stop."""

import gc
import json
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TypeVar

from svmd.app.cli.files import STANDARD_OUTPUT
from svmd.app.cli.flags import Flags
from svmd.app.cli.terminal import write_lines
from svmd.app.errors import ProblemError
from svmd.solver.errors import SolverError

SIGNALLED = 128  # plus the signal's number, as a shell reports it
ERASE_LINE = "\r\x1b[K"

Result = TypeVar("Result")


class CommandError(Exception):
    """A Problem, from this process or from a server."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem["detail"])
        self.problem = problem


class Console:
    """The reply goes to standard output, unless a file is written there. It then goes to standard error."""

    def __init__(self, flags: Flags[Any], as_json: bool, file_on_stdout: bool) -> None:
        self._flags, self._as_json = flags, as_json
        self._stream = sys.stderr if file_on_stdout else sys.stdout

    def reply(self, data: dict[str, Any], lines: Callable[[Callable[[str], str]], Iterable[str]]) -> None:
        """`lines` gives the readable form. It is passed a function that names flags in a message."""
        if self._as_json:
            print(json.dumps(data), file=self._stream, flush=True)
        else:
            write_lines(self._stream, *lines(self._flags.reword))

    def warn(self, message: str) -> None:
        if not (self._as_json and self._stream is sys.stderr):
            if sys.stderr.isatty():
                sys.stderr.write(ERASE_LINE)  # it may hold the progress bar, which is drawn again
            write_lines(sys.stderr, f"Warning: {self._flags.reword(message)}")

    def fail(self, problem: dict[str, Any]) -> None:
        detail = self._flags.reword(problem["detail"], problem.get("field"))
        if self._as_json:
            known = {name: value for name, value in problem.items() if value is not None}
            self.reply(known | {"detail": detail}, lambda _: ())
        if not (self._as_json and self._stream is sys.stderr):
            write_lines(sys.stderr, f"Error: {detail}")


@contextmanager
def running(flags: Flags[Any], as_json: bool, outputs: Iterable[str | None] = ()) -> Iterator[Console]:
    """Every temporary file goes in one folder, so that it is removed even if its thread is abandoned."""
    console = Console(flags, as_json, any(name in STANDARD_OUTPUT for name in outputs))
    # This also replaces the handler of Polars, under which a blocked read or write ignores Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores it
            signal.signal(number, _interrupt)
    try:
        try:
            with tempfile.TemporaryDirectory(prefix="svmd-", ignore_cleanup_errors=True) as folder:
                tempfile.tempdir = folder
                yield console
        except BrokenPipeError:
            raise
        except (CommandError, ProblemError, SolverError, MemoryError, OSError) as error:
            console.fail(_problem_of(error))
            status = 1
        else:
            gc.freeze()  # skips the slow garbage collection at exit
            return
    except KeyboardInterrupt as interrupt:
        with suppress(OSError):  # the terminal may be gone
            write_lines(sys.stderr, *getattr(interrupt, "__notes__", ()))  # what became of a server's job
        status = SIGNALLED + (interrupt.args or [signal.SIGINT])[0]
    except BrokenPipeError:
        status = SIGNALLED + signal.SIGPIPE
    os._exit(status)  # a normal exit would wait for the solver's threads, and flush a broken output again


def interruptibly(work: Callable[[], Result]) -> Result:
    """Python handles a signal only between calls, and one call to BLAS or Polars may take minutes.

    So the work runs in another thread, which Ctrl-C abandons.
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.1)  # a signal that another thread receives does not end the wait
    return outcome.result()


def _interrupt(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def _problem_of(error: Exception) -> dict[str, Any]:
    if isinstance(error, CommandError):
        return error.problem
    if isinstance(error, SolverError):
        error = ProblemError(error.code, str(error))
    elif isinstance(error, MemoryError):
        error = ProblemError("out_of_memory", "It ran out of memory. Use fewer rows or features.")
    elif not isinstance(error, ProblemError):
        detail = f"A file could not be used: {error}. Check it, and the free space in TMPDIR."
        error = ProblemError("unreadable_file", detail)
    return error.problem.model_dump()
