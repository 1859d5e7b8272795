"""The worker processes of one sweep on one machine.

Each is a fresh interpreter, never a fork. Unlike a `multiprocessing` pool, that gives it an environment of
its own, works inside a Dask worker and in a script without a main guard, and lets it die alone.
"""

import contextlib
import json
import os
import pickle
import queue
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..inputs import unpack
from ..outcomes import Outcome
from ..plan import Task
from ..releases import differences, releases
from .worker import OBJECTS

THREADED_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
CREDENTIAL_PREFIXES = ("QISKIT_IBM_", "IBM_")
MAX_TRIES = 2


@dataclass(frozen=True)
class WorkerSettings:
    """All that a machine is sent, apart from the tasks.

    `keys` are the options' names as the sweep's file spells them, and `files` the inputs' bytes by name.
    `objects` are the pickles of Python objects among the options, by reference.
    """

    command: str
    keys: Sequence[str]
    keep: bool
    files: Mapping[str, bytes]
    releases: Mapping[str, str]
    objects: Mapping[str, bytes] = field(default_factory=dict)
    sweep_id: str = field(default_factory=secrets.token_hex)


class WorkerPool:
    """Starts a process for each thread that calls `run` at once. They end with `close`, or with the pool."""

    def __init__(self, settings: WorkerSettings) -> None:
        self.settings = settings
        self._mismatch = differences(releases(), settings.releases)
        root = Path(tempfile.mkdtemp(prefix="qagents-sweep-"))
        self._processes: list[subprocess.Popen[str]] = []
        self._idle: queue.SimpleQueue[subprocess.Popen[str]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._shut_down = weakref.finalize(self, _shut_down, self._processes, root)
        self._arguments = [settings.command, str(root), str(unpack(settings.files, root)), *settings.keys]
        (root / OBJECTS).write_bytes(pickle.dumps(dict(settings.objects)))
        _POOLS.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkerPool, (self.settings,)

    def close(self) -> None:
        """End the processes, in mid-task too, and delete the copies of the input files."""
        with self._lock:
            self._shut_down()

    def run(self, task: Task) -> Outcome:
        """Run a task in an idle process or a new one, and once more if that process dies."""
        if self._mismatch:
            return Outcome(None, f"The worker has {self._mismatch}. Install the same releases on it.")
        request = json.dumps({"options": task.options, "seed": task.seed, "keep": self.settings.keep})
        for _ in range(MAX_TRIES):
            process = self._free_process()
            assert process.stdin is not None
            assert process.stdout is not None
            with contextlib.suppress(OSError, ValueError):
                print(request, file=process.stdin, flush=True)
                outcome = Outcome(*json.loads(process.stdout.readline()))
                self._idle.put(process)
                return outcome
            _stop(process)
        return Outcome(
            None,
            f"The task ended its worker process {MAX_TRIES} times, with status {process.returncode}. "
            "If memory ran out, use fewer workers.",
        )

    def _free_process(self) -> subprocess.Popen[str]:
        with self._lock:
            if not self._shut_down.alive:
                raise RuntimeError("The sweep has ended.")
            if not self._idle.empty():
                return self._idle.get()
            # -P keeps a user's file in the current folder from replacing a library. A session of its own
            # keeps Ctrl-C for the sweep, which then ends the worker.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=_worker_environment(),
                encoding="utf-8",
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._processes.append(process)
            return process


_POOLS: weakref.WeakSet[WorkerPool] = weakref.WeakSet()


def close_pools(sweep_id: str) -> None:
    """End that sweep's worker processes on this machine, in mid-task too."""
    for pool in list(_POOLS):
        if pool.settings.sweep_id == sweep_id:
            pool.close()


def run_locally(
    settings: WorkerSettings, tasks: Sequence[Task], workers: int
) -> Generator[tuple[Task, Outcome], None, None]:
    """Each task with its outcome, in the order in which they finish."""
    pool, threads = WorkerPool(settings), ThreadPoolExecutor(workers)
    try:
        started = {threads.submit(pool.run, task): task for task in tasks}
        for future in as_completed(started):
            yield started.pop(future), future.result()
    finally:
        pool.close()
        threads.shutdown(wait=False, cancel_futures=True)


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _worker_environment() -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(CREDENTIAL_PREFIXES)
    }
    limits = {f"{library}_NUM_THREADS": "1" for library in THREADED_LIBRARIES}
    limits["VECLIB_MAXIMUM_THREADS"] = "1"
    fixed = {"QISKIT_PARALLEL": "FALSE", "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
    if "PYTHONPATH" in inherited:
        folders = inherited["PYTHONPATH"].split(os.pathsep)
        fixed["PYTHONPATH"] = os.pathsep.join(str(Path(folder).absolute()) for folder in folders)
    return inherited | limits | fixed


def _stop(process: subprocess.Popen[str]) -> None:
    """End the process, and those that a user's code has started in it."""
    if process.returncode is None and hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()


def _shut_down(processes: Sequence[subprocess.Popen[str]], root: Path) -> None:
    for process in processes:
        _stop(process)
    shutil.rmtree(root, ignore_errors=True)
