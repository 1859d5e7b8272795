"""Timing Python in a process of its own, so that its start and its memory are its own too."""

import contextlib
import importlib
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from classical.errors import RunError

NEEDS_PSUTIL = 'needs psutil: pip install ".[bench]"'


class Finished(NamedTuple):
    """A process's standard output, its wall-clock time and its memory."""

    output: bytes
    seconds: float
    megabytes: float | None
    """The peak of resident memory, if psutil is there to watch it."""


def run_python(
    *arguments: str, folder: str | None = None, variables: Mapping[str, str] | None = None
) -> Finished:
    """Run Python with these arguments and extra environment variables. A failure raises `RunError`."""
    psutil = importlib.import_module("psutil") if importlib.util.find_spec("psutil") else None
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start, peak = time.perf_counter(), 0
        environment = {**os.environ, **(variables or {})}
        with subprocess.Popen(
            [sys.executable, *arguments], stdout=output, stderr=errors, cwd=folder, env=environment
        ) as run:
            while psutil and run.poll() is None:
                peak = max(peak, _resident_bytes(psutil, run.pid))
                time.sleep(0.01)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if run.returncode:
            raise RunError(f"python {' '.join(arguments)} failed: {errors.read().decode(errors='replace')}")
        return Finished(output.read(), seconds, peak / 1e6 if psutil else None)


def _resident_bytes(psutil: Any, process_id: int) -> int:
    with contextlib.suppress(psutil.NoSuchProcess):
        # On Windows, a virtual environment's python is only a launcher of the real one.
        process = psutil.Process(process_id)
        return int(max(part.memory_info().rss for part in (process, *process.children())))
    return 0
