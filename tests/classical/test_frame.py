"""Pools, saved records and the compilation cache."""

import itertools
import json
import runpy
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.compiled import kernel
from classical.errors import InputError, RunError, require
from classical.pool import EMPTY, Pool, take
from classical.statistics import estimate, hellinger_fidelity
from classical.storage import atomic_file, load_record, save_record


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 700)), max_size=12))
def test_a_pool_gives_each_outcome_once_and_in_order(demands):
    serials = [itertools.count() for _ in range(4)]
    pool = Pool(4, lambda wanted: {key: np.fromiter(serials[key], np.int16, n) for key, n in wanted.items()})
    taken = [[] for _ in range(4)]
    assert take(pool.draws, 0) == EMPTY
    for key, count in demands:
        pool.refill({key: count})
        taken[key] += [take(pool.draws, key) for _ in range(count)]
    assert all(outcomes == list(range(len(outcomes))) for outcomes in taken)
    assert pool.used == sum(count for _, count in demands)


def test_a_source_of_nothing_but_invalid_shots_fails_the_run():
    with pytest.raises(RunError, match="no valid outcome"):
        Pool(1, lambda wanted: {0: np.empty(0, np.int16)}).refill({0: 1})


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


def test_statistics_against_tables():
    assert estimate([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776445 * 0.5**0.5))
    assert hellinger_fidelity([0.5, 0.5], [50, 0], invalid=50) == pytest.approx(0.25)


def test_a_missing_extra_gives_its_install_command():
    with pytest.raises(InputError, match=r'pip install "\.\[control\]"'):
        require("no_such_package.part", extra="control")


def test_a_cached_kernel_notices_a_change_in_one_that_it_calls(tmp_path):
    source = "from classical.compiled import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (tmp_path / "outer.py").write_text(source.format("from inner import inner", "outer", "inner()"))
    for answer in ("1", "22"):
        (tmp_path / "inner.py").write_text(source.format("", "inner", answer))
        command = [sys.executable, "-c", "import outer; print(outer.outer())"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == answer


@pytest.mark.parametrize("fault", ["cut", "empty", "flipped", "folder"])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_or_unwritable_cache_only_costs_a_compilation(tmp_path, fault, suffix):
    (tmp_path / "module.py").write_text("def double(x):\n    return 2 * x\n")
    double = runpy.run_path(str(tmp_path / "module.py"), run_name="builtins")["double"]
    assert kernel(double)(4) == 8
    (file,) = tmp_path.rglob(f"*.{suffix}")
    content = file.read_bytes()
    file.unlink()
    if fault == "folder":
        file.mkdir()
    else:
        middle = len(content) // 4
        flipped = content[:middle] + bytes(8) + b"\xff" * 8 + content[middle + 16 :]
        file.write_bytes({"cut": content[:middle], "empty": b"", "flipped": flipped}[fault])
    assert kernel(double)(4) == 8
    again = kernel(double)
    assert again(4) == 8
    assert bool(again.stats.cache_hits) == (fault != "folder")


def test_kernels_run_where_no_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)
    assert kernel(lambda x: x + 1)(1) == 2
