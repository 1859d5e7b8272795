"""The worker processes of one sweep on one machine.

Each is a fresh interpreter, never a fork. Unlike a `multiprocessing` pool, that gives it an environment of
its own, works inside a Dask worker and in a script without a main guard, and lets it die alone.
"""

import contextlib
import json
import os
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

THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
CREDENTIALS = ("QISKIT_IBM_", "IBM_")
TRIES = 2


@dataclass(frozen=True)
class Orders:
    """All that a machine is sent, apart from the tasks."""

    command: str
    keys: Sequence[str]
    keep: bool
    files: Mapping[str, bytes]
    releases: Mapping[str, str]
    sweep_id: str = field(default_factory=secrets.token_hex)


class Crew:
    """Starts a process for each thread that calls `run` at once. They end with `close`, or with the crew."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._mismatch = differences(releases(), orders.releases)
        self._root = root = Path(tempfile.mkdtemp(prefix="qagents-sweep-"))
        self._processes: list[subprocess.Popen[str]] = []
        self._idle: queue.SimpleQueue[subprocess.Popen[str]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._dismiss = weakref.finalize(self, _dismiss, self._processes, root)
        self._folder = unpack(orders.files, root)
        _CREWS[self] = orders.sweep_id

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self._orders,)

    def close(self) -> None:
        with self._lock:
            self._dismiss()

    def run(self, task: Task) -> Outcome:
        if self._mismatch:
            return Outcome(None, f"The worker has {self._mismatch}. Install the same releases on it.")
        request = json.dumps({"options": task.options, "seed": task.seed, "keep": self._orders.keep})
        for _ in range(TRIES):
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
            f"The task ended its worker process {TRIES} times, with status {process.returncode}. "
            "If memory ran out, use fewer workers.",
        )

    def _free_process(self) -> "subprocess.Popen[str]":
        with self._lock:
            if not self._dismiss.alive:
                raise RuntimeError("The sweep has ended.")
            if not self._idle.empty():
                return self._idle.get()
            # -P keeps a user's file in the current folder from replacing a library. A session of its own
            # keeps Ctrl-C for the sweep, which then ends the worker.
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    f"{__package__}.worker",
                    self._orders.command,
                    str(self._root),
                    str(self._folder),
                    *self._orders.keys,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=_worker_environment(),
                encoding="utf-8",
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._processes.append(process)
            return process


_CREWS: "weakref.WeakKeyDictionary[Crew, str]" = weakref.WeakKeyDictionary()


def close_crews(sweep_id: str) -> None:
    """End that sweep's worker processes on this machine, in mid-task too."""
    for crew, its_sweep in list(_CREWS.items()):
        if its_sweep == sweep_id:
            crew.close()


def run_here(
    orders: Orders, tasks: Sequence[Task], workers: int
) -> Generator[tuple[Task, Outcome], None, None]:
    """Each task with its outcome, in the order in which they finish."""
    crew, threads = Crew(orders), ThreadPoolExecutor(workers)
    try:
        started = {threads.submit(crew.run, task): task for task in tasks}
        for future in as_completed(started):
            yield started.pop(future), future.result()
    finally:
        crew.close()
        threads.shutdown(wait=False, cancel_futures=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _worker_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(CREDENTIALS)}
    limits = {f"{library}_NUM_THREADS": "1" for library in THREAD_LIMITS}
    fixed = {"QISKIT_PARALLEL": "FALSE", "PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}
    limits["VECLIB_MAXIMUM_THREADS"] = "1"
    if "PYTHONPATH" in inherited:
        folders = inherited["PYTHONPATH"].split(os.pathsep)
        fixed["PYTHONPATH"] = os.pathsep.join(str(Path(folder).absolute()) for folder in folders)
    return inherited | limits | fixed


def _stop(process: "subprocess.Popen[str]") -> None:
    """End the process, and those that a user's code has started in it."""
    if process.returncode is None and hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()


def _dismiss(processes: Sequence["subprocess.Popen[str]"], root: Path) -> None:
    for process in processes:
        _stop(process)
    shutil.rmtree(root, ignore_errors=True)
