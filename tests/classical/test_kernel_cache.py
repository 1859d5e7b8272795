import runpy
import subprocess
import sys

import pytest

from classical.compiled import kernel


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
