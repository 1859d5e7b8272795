"""numba's cache on disk, changed so that a stale, damaged or unwritable file only costs a compilation.

It builds on private parts of numba, which is why `pyproject.toml` caps numba's version.
"""

import contextlib
import functools
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching, serialize


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """The cache of one kernel."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the kernel's own file, and would keep old copies of the kernels that it calls.
        packages = {_package_of(Path(__file__)), _package_of(Path(function.__code__.co_filename))}
        stamp = (self._impl.locator.get_source_stamp(), *sorted(map(_digest_of_kernels, packages)))
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save the compiled code if the disk allows it."""
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Machine code is loaded only if its checksum, its signature and its source's stamp are all right."""

    def save(self, key: Any, data: Any) -> None:
        content = serialize.dumps((self._source_stamp, key, data))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # Unpickling damaged bytes can raise anything.
            checksum, content = super().load(key)
            if checksum == hashlib.sha256(content).digest():
                stamp, saved_key, data = pickle.loads(content)
                if (stamp, saved_key) == (self._source_stamp, key):
                    return data
        return None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:
            return {}


def _package_of(file: Path) -> Path:
    """The outermost package folder around the file, or else the file's own folder."""
    folder = file.parent
    while (folder.parent / "__init__.py").exists():
        folder = folder.parent
    return folder


@functools.cache
def _digest_of_kernels(package: Path) -> str:
    files = package.rglob("*.py") if (package / "__init__.py").exists() else package.glob("*.py")
    sources = (path.read_bytes() for path in sorted(files))
    return hashlib.sha256(b"".join(source for source in sources if b"kernel" in source)).hexdigest()
