"""The command line. It imports only the command that it runs."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from classical.errors import InputError, RunError

from . import interrupts
from .parser import parser_for


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 2 for bad input, 1 for a run that failed."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        parser_for(words)(_with_draw_target(words), prog_name="qagents")
    except SystemExit as ending:
        return int(ending.code or 0)
    except InputError as error:
        return _fail(str(error), 2)
    except RunError as error:
        return _fail(str(error), 1)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", 1)
    except MemoryError:
        return _fail("The run needs more memory than is free. Make it smaller.", 1)
    return 0


def run() -> None:
    """The `qagents` program."""
    os.environ["MPLBACKEND"] = "agg"
    for stream in (sys.stdout, sys.stderr):
        # Windows pipes default to a code page without Greek letters.
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Importing Qiskit and numba makes many lasting objects, which the collector need not keep visiting.
    gc.set_threshold(100_000)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    interrupts.stop_on_interrupt()
    try:
        status = main()
    except BaseException:
        # Compiled code may turn Ctrl-C into another exception.
        if not interrupts.noticed.is_set():
            raise
        status = interrupts.INTERRUPTED
    if interrupts.noticed.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)  # Waiting for a library's threads could take as long as their work.
    gc.freeze()
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    print(f"Error: {message}", file=sys.stderr)
    return status


def _with_draw_target(words: list[str]) -> list[str]:
    """Typer has no options whose value is optional, so a bare `--draw` becomes `--draw=-`."""
    following = [*words[1:], "--"]
    return [
        "--draw=-" if word == "--draw" and after.startswith("--") else word
        for word, after in zip(words, following, strict=False)
    ]
