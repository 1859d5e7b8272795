"""A Dask scheduler and its workers as separate programs, on this machine's loopback address only."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from classical.errors import RunError, require

# Without a host, Dask listens on every interface, and asks for the route to an outside address.
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
START_SECONDS = 120


class Cluster(NamedTuple):
    """A connected client, and the programs behind it."""

    client: Any
    scheduler: "subprocess.Popen[bytes]"
    workers: "list[subprocess.Popen[bytes]]"


@contextlib.contextmanager
def loopback_cluster(workers: int) -> Iterator[Cluster]:
    """Each program works in an empty folder of its own."""
    distributed = require("distributed", extra="cluster")
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))

        def start(role: str, *words: str) -> "subprocess.Popen[bytes]":
            program = [sys.executable, "-m", "dask", role, *LOOPBACK, *words]
            home = tempfile.mkdtemp(dir=root)
            environment = {**os.environ, "TMPDIR": home}
            process = subprocess.Popen(program, cwd=home, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        file = root / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", str(file))
        alone = ("--scheduler-file", str(file), "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        started = [start("worker", *alone) for _ in range(workers)]
        client = distributed.Client(_address(file), set_as_default=False)
        stack.callback(client.close)
        client.wait_for_workers(workers, timeout=START_SECONDS)
        yield Cluster(client, scheduler, started)


def _address(file: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            return str(json.loads(file.read_bytes())["address"])
        time.sleep(0.05)
    raise RunError(f"Dask's scheduler did not start within {START_SECONDS} seconds.")
