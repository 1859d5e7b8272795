"""Ctrl-C stops the `qagents` program promptly, whatever code it is in."""

import _thread
import os
import signal
import socket
import sys
import threading
from types import FrameType
from typing import Any

INTERRUPTED = 130
PATIENCE_SECONDS = 1.5
noticed = threading.Event()
"""Set once Python has raised `KeyboardInterrupt`. The command then unwinds, and saves what it can."""


def stop_on_interrupt() -> None:
    """Python handles a signal only between two of its own steps. If none comes in time, end the process."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # As in a script's background job.
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.signal(signal.SIGINT, _interrupt)
    signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    sys.unraisablehook = _interrupt_again
    threading.Thread(target=_watch, args=(reader, writer), daemon=True).start()


def _interrupt(number: int, frame: FrameType | None) -> None:
    noticed.set()
    raise KeyboardInterrupt


def _interrupt_again(unraisable: Any) -> None:
    """An exception is lost if it is raised in a finaliser, or in a callback from numba's compiler."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def _watch(reader: socket.socket, writer: socket.socket) -> None:
    """The signal's number arrives at `reader` at once. Holding `writer` here keeps it open."""
    while True:
        if reader.recv(1) == bytes([signal.SIGINT]) and not noticed.wait(PATIENCE_SECONDS):
            if os.isatty(2):
                os.write(2, b"\x1b[?25h\n")  # A progress bar has hidden the cursor.
            os._exit(INTERRUPTED)
