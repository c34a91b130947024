import pytest

from halluspan.records.record import read_records


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save text or bytes under a name, and read its records."""
    monkeypatch.chdir(tmp_path)

    def save_and_read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_records(name))

    return save_and_read
