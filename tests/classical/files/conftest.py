import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Saves text or bytes, and gives the path."""
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="input.csv"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save
