import pytest

from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.table import FileOptions
from svmd.app.settings import Settings


@pytest.fixture
def read(tmp_path):
    def read(content, name=None, limits=None, expected=(), text_column=None, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, name, FileOptions(**options), Settings(**limits or {}), expected, text_column)

    return read
