"""The files that a task reads in place, such as one that a user's code opens by an absolute path.

They do not travel with the sweep and are no part of a task's key, so each row records their digests.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any

from .releases import source_folders

_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", "/System", "/Library")
# Installed packages, and the caches of Python, numba and Matplotlib.
_OF_PACKAGES = re.compile(r"(site|dist)-packages|\.(egg|dist)-info|__pycache__|\.nb[ic]$|fontlist-v.*json$")


class ReadTracker:
    """Notes each such file that this process opens from now on. `copies` holds the inputs that travelled."""

    def __init__(self, copies: Path) -> None:
        folders: list[str | Path] = [copies, sysconfig.get_path("stdlib"), *source_folders(), *_SYSTEM]
        self._ignored = tuple(os.path.realpath(folder) + os.sep for folder in folders)
        self._digests: dict[str, str] = {}
        self._written: set[str] = set()
        self._is_busy = False
        sys.addaudithook(self._note)

    def take(self) -> dict[str, str]:
        """The digest of each file read since the last call. What the process also wrote is no input."""
        digests, self._digests = self._digests, {}
        return {name: digest for name, digest in digests.items() if name not in self._written}

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._is_busy or isinstance(arguments[0], int):
            return
        self._is_busy = True
        try:
            self._note_open(os.path.abspath(os.fsdecode(arguments[0])), arguments[2])  # noqa: PTH100
        finally:
            self._is_busy = False

    def _note_open(self, name: str, flags: int) -> None:
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(name)
            return
        # A module is read from its bytecode.
        with contextlib.suppress(ValueError):
            name = importlib.util.source_from_cache(name) if name.endswith(".pyc") else name
        is_users = not (_OF_PACKAGES.search(name) or os.path.realpath(name).startswith(self._ignored))
        if is_users and (digest := digest_of(name)):
            self._digests.setdefault(name, digest)


def digest_of(name: str | Path) -> str | None:
    """The SHA-256 of an ordinary file, or None if there is none to read."""
    with contextlib.suppress(OSError, ValueError):
        if (file := Path(name)).is_file():
            status = file.stat()
            return _digest(file.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None


@functools.lru_cache(maxsize=1024)
def _digest(file: Path, *state: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
