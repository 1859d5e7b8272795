"""A worker process: it reads tasks as lines of JSON, and answers each with its outcome."""

import json
import os
import pickle
import queue
import sys
import threading
from pathlib import Path
from typing import IO

OBJECTS = "objects.pickle"


def serve(command_name: str, root: str, folder: str, *keys: str) -> None:
    """Run tasks in `folder` until the input ends. `root` holds the copies of the input files and objects."""
    requests, answers = _private_pipes()
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()

    from classical.progress import hide_progress

    from ..digests import ReadTracker
    from ..objects import Objects
    from ..options import SweptCommand
    from ..outcomes import run_task

    hide_progress()
    objects = Objects(pickle.loads(Path(root, OBJECTS).read_bytes()))
    command, reads = SweptCommand(command_name, keys, objects), ReadTracker(Path(root))
    while True:
        request = json.loads(waiting.get())
        os.chdir(folder)
        outcome = run_task(command, **request)
        # What a failed task has imported or cached serves the next one, whose row then records it.
        if outcome.is_finished:
            outcome = outcome._replace(reads=reads.take())
        print(json.dumps(outcome), file=answers, flush=True)


def _private_pipes() -> tuple[IO[str], IO[str]]:
    """Standard input and output, moved out of reach of whatever a user's own code reads or prints."""
    pipes = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(requests: IO[str], waiting: queue.SimpleQueue[str]) -> None:
    for line in requests:
        waiting.put(line)
    # The sweep has ended or was killed, so a task in progress has nobody to answer.
    os._exit(0)


if __name__ == "__main__":
    serve(*sys.argv[1:])
