import pytest

import glasstree as gt


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes in a file and reads it."""

    def save_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return gt.read_table(tmp_path / name, **options)

    return save_and_read
