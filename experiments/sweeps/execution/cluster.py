"""Runs tasks on the workers of a dask.distributed scheduler."""

import contextlib
import logging
import threading
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

from classical.errors import InputError, RunError, require

from ...console import tell
from ..outcomes import Outcome, error_text
from ..plan import Task
from .pool import WorkerPool, WorkerSettings, close_pools

CONNECT_SECONDS = 10
STOP_SECONDS = 0.7
MAX_BATCH_SIZE = 8
BATCHES_PER_THREAD = 100


@contextlib.contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address or a scheduler file. The caller's own client stays open."""
    distributed = require("distributed", extra="cluster")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    address = str(scheduler).strip()
    is_file = address.endswith(".json")
    if is_file and not Path(address).is_file():
        raise InputError(f"The scheduler file {address} does not exist. Start the scheduler first.")
    malformed = InputError(
        f"scheduler must be an address such as tcp://HOST:8786, or a .json file, not {address!r}."
    )
    if not (is_file or address.rpartition(":")[2].isdigit()):
        raise malformed
    try:
        place = {"scheduler_file" if is_file else "address": address}
        client = distributed.Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise RunError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    except ValueError:
        raise malformed from None
    try:
        yield client
    finally:
        # A client that is closed while it reconnects logs a traceback, which would bury the real message.
        logger = logging.getLogger("distributed.client")
        logger.addFilter(silence := lambda record: False)
        client.close()
        logger.removeFilter(silence)


def run_on_cluster(
    settings: WorkerSettings, tasks: Sequence[Task], client: Any
) -> Generator[tuple[Task, Outcome], None, None]:
    """Each task with its outcome. Dask runs again whatever a lost worker held."""
    from distributed import as_completed

    if not (threads := sum(client.nthreads().values())):
        tell(f"Waiting for a worker. Start one with: dask worker {client.scheduler.address}")
    # Dask copies the pool to each worker, and drops it, with its processes, once the sweep is over.
    pool = client.submit(WorkerPool, settings, pure=False)
    batches = _batches(tasks, threads)
    futures = client.map(_run, batches, pool=pool, pure=False, key="qagents")
    started = dict(zip(futures, batches, strict=True))
    finishing = as_completed(futures, with_results=True, raise_errors=False, loop=client.loop)
    del futures
    try:
        for future, answer in finishing:
            if isinstance(answer, BaseException):
                raise RunError("The Dask scheduler was lost, or cancelled the sweep.")
            batch = started.pop(future)
            if not isinstance(answer, list):  # Dask gives an error as (type, exception, traceback).
                answer = [Outcome(None, f"On the cluster: {error_text(answer[1])}")] * len(batch)
            yield from zip(batch, answer, strict=True)
            future.release()
    finally:
        for future in (*started, pool):
            future.release()
        if started:
            _stop_running_tasks(client, settings.sweep_id)


def _stop_running_tasks(client: Any, sweep_id: str) -> None:
    """Dask lets a task that has begun run to its end. The wait is short, as the scheduler may be lost."""

    def ask() -> None:
        with contextlib.suppress(Exception):
            client.run(close_pools, sweep_id, on_error="ignore")

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(STOP_SECONDS)


def _batches(tasks: Sequence[Task], threads: int) -> list[list[Task]]:
    """Dask spends milliseconds on each call, so a long sweep sends a few tasks in one."""
    size = min(1 + len(tasks) // (BATCHES_PER_THREAD * max(threads, 1)), MAX_BATCH_SIZE)
    return [list(tasks[first : first + size]) for first in range(0, len(tasks), size)]


def _run(batch: list[Task], pool: WorkerPool) -> list[Outcome]:
    return [pool.run(task) for task in batch]
