"""The one progress bar: on standard error, on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

_showing: ContextVar[bool] = ContextVar("showing", default=False)


class Advance(Protocol):
    """What `progress` yields."""

    def __call__(self, amount: float, /, describe: Callable[[], str] | None = None) -> None:
        """Advance the bar. `describe` gives it a new text, and gets a tenth of the time at most."""


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Advance]:
    """Yield a function that advances the bar. Of nested bars, only the outermost shows."""
    if _showing.get() or sys.stderr is None or not sys.stderr.isatty():
        yield lambda amount, describe=None: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    token = _showing.set(True)
    try:
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            due = 0.0

            def advance(amount: float, describe: Callable[[], str] | None = None) -> None:
                nonlocal due
                bar.advance(task, amount)
                if describe is not None and (began := time.perf_counter()) > (due if amount else 0):
                    bar.update(task, description=escape(describe()))
                    due = began + 10 * (time.perf_counter() - began)

            yield advance
    finally:
        _showing.reset(token)


def hide_progress() -> None:
    """For a worker process, whose terminal shows its parent's bar."""
    _showing.set(True)
