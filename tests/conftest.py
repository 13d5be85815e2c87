from pathlib import Path

import pytest

NO_SHARED_DATA = "needs the public data sets"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips for want of a program")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips") and NO_SHARED_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"May not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which are other people's and so live beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"{NO_SHARED_DATA} in {folder}")
    return folder
