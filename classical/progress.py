"""The one progress bar: on standard error, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_showing: ContextVar[bool] = ContextVar("showing", default=False)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by an amount. Of nested bars, only the outermost shows."""
    if _showing.get() or sys.stderr is None or not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    token = _showing.set(True)
    try:
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _showing.reset(token)


def hide_progress() -> None:
    """For a worker process, whose terminal shows its parent's bar."""
    _showing.set(True)
