import json

import numpy as np
import pytest

from classical.errors import InputError
from classical.storage import atomic_file, load_record, save_record


def test_a_record_comes_back_whole_and_is_never_overwritten(tmp_path):
    save_record(tmp_path, "thing", 1, {"name": "γ", "gap": np.nan}, {"x": np.arange(3)})
    with pytest.raises(InputError, match="already holds"):
        save_record(tmp_path, "thing", 1, {}, {})
    version, fields, arrays = load_record(tmp_path, "thing", 1)
    assert (version, fields, arrays["x"].tolist()) == (1, {"name": "γ", "gap": None}, [0, 1, 2])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thing.npz", "PK cut off", "damaged"),
        ("thing.json", "{", "damaged"),
        ("thing.json", "[]", "damaged"),
        ("thing.json", json.dumps({"format": "qagents-thing", "format_version": 2}), "Upgrade qagents"),
    ],
)
def test_a_record_that_cannot_be_read_says_why(tmp_path, name, content, message):
    save_record(tmp_path, "thing", 1, {}, {})
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_record(tmp_path, "thing", 1)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        with atomic_file(tmp_path / "file") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
