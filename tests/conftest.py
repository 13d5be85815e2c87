from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which are other people's and so live beside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs the public data sets in {folder}")
    return folder
