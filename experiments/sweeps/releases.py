"""The releases of the packages that computed a row, so that a resumed sweep can compare them."""

import functools
import hashlib
from collections.abc import Mapping
from pathlib import Path

import classical
import qcircuits

from ..runs.result import versions


def source_folders() -> list[Path]:
    """The folders of our three packages."""
    return [Path(classical.__file__).parent, Path(qcircuits.__file__).parent, Path(__file__).parents[1]]


def releases() -> dict[str, str]:
    """The packages on which a row depends. qagents has a digest of its source too, as in 0.1.0+3f2a9c1e."""
    found = {name: text for name, text in versions().items() if name not in ("python", "qiskit-ibm-runtime")}
    return found | {"qagents": f"{found['qagents']}+{_source_digest()}"}


def differences(theirs: Mapping[str, str], ours: Mapping[str, str]) -> str:
    """Such as "numpy 2.2.0, not 2.4.6". Empty if the releases agree."""
    return ", ".join(
        f"{name} {theirs.get(name, 'unknown')}, not {ours[name]}"
        for name in ours
        if theirs.get(name) != ours[name]
    )


@functools.cache
def _source_digest() -> str:
    """Two checkouts may share a version number. Line endings and the order of files do not count."""
    files = (file for folder in source_folders() for file in folder.rglob("*.py"))
    sources = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]
