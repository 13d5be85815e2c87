"""Runs scikit-learn's installed SVM tests with our estimators in place of its own, and counts.

`python -m tools.sklearn_suite [PYTEST ARGUMENTS]` prints a count last, as JSON. Only the cases that make
one of our estimators are counted.
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
import sklearn.svm

import svmd.svm
from svmd.base import BaseSvm


class Tally:
    """A pytest plugin."""

    def __init__(self) -> None:
        self.reached = False
        self.passed = 0
        self.failed: Counter[str] = Counter()

    def swap_in(self) -> None:
        def noting_new(kind: type, *_: Any, **__: Any) -> Any:
            self.reached = True
            return object.__new__(kind)

        BaseSvm.__new__ = staticmethod(noting_new)  # type: ignore[assignment]
        for name in svmd.svm.__all__:
            setattr(sklearn.svm, name, getattr(svmd.svm, name))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Generator[None, None, None]:
        self.reached = False
        try:
            yield
        except (Exception, pytest.fail.Exception):
            if self.reached:
                self.failed[f"{item.path.stem}.{item.originalname}"] += 1
            raise
        self.passed += self.reached


def main() -> None:
    tally, tests = Tally(), Path(sklearn.svm.__file__).with_name("tests")
    tally.swap_in()
    # Not this project's settings, under which every warning is an error.
    settings = ["-c", os.devnull, f"--rootdir={tests.parents[1]}", f"--confcutdir={tests.parents[1]}"]
    status = pytest.main([str(tests), *settings, "-q", "-pno:cacheprovider", *sys.argv[1:]], plugins=[tally])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(status)
    print(
        json.dumps(
            {"cases": tally.passed + tally.failed.total(), "passed": tally.passed, "failed": tally.failed}
        )
    )


if __name__ == "__main__":
    main()
