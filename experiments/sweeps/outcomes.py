"""Runs one task in this process, and turns its result into the cells of a row."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from classical.errors import InputError, RunError
from classical.storage import plain_data

from .curves import BY_EPISODE, TaskCurves, task_curves
from .options import Options, SweptCommand

Cell = bool | int | float | str | None
MAX_ENTRIES = 32
BY_RUN = ("costs", "path_costs")
OMITTED_KEYS = ("seconds", "policy", "assignment", "names", "gain", "best_responses")
"""Labels whose averages mean nothing, and timings, which would differ from one run to the next."""


class Outcome(NamedTuple):
    """A task that raised has no `values`. One whose result says that it failed has both them and `error`."""

    values: dict[str, Cell] | None
    error: str | None = None
    seconds: float = 0.0
    result: dict[str, Any] | None = None
    """All of `--json`, in a sweep that keeps it."""
    reads: Mapping[str, str] | None = None
    """The digest of each file that a worker read in place. None if no worker ran the task."""
    releases: Mapping[str, str] = {}
    """Those of the packages that computed it."""
    curves: TaskCurves | None = None

    @property
    def is_finished(self) -> bool:
        """Whether the task gave values, and so is not run again."""
        return self.values is not None


def run_task(
    command: SweptCommand, options: Options, seed: int, *, keep: bool, backend: object = None
) -> Outcome:
    """Run the command once. Whatever it raises becomes the outcome's `error`."""
    start = time.perf_counter()
    try:
        result = command.run(options, seed, backend)
        if result.is_interrupted:
            raise KeyboardInterrupt
        data = plain_data(result.data())
        values, curves = dict(_cells("", data)), task_curves(data)
        kept = result.to_json() if keep else None
        return Outcome(values, result.failure, time.perf_counter() - start, kept, curves=curves)
    except (Exception, SystemExit) as error:
        return Outcome(None, error_text(error), time.perf_counter() - start)


def error_text(error: BaseException) -> str:
    """The message, after the error's type unless it is one of ours."""
    return str(error) if isinstance(error, InputError | RunError) else f"{type(error).__name__}: {error}"


def _cells(name: str, value: Any) -> Iterator[tuple[str, Cell]]:
    """Nested JSON as columns, whose names are joined by dots."""
    key = name.rpartition(".")[2]
    # A lone method's figures are at the top level too.
    if key in OMITTED_KEYS or (key == "methods" and len(value) == 1):
        return
    if isinstance(value, Mapping):
        if not name or len(value) <= MAX_ENTRIES:
            for entry, item in value.items():
                yield from _cells(f"{name}.{entry}" if name else entry, item)
    elif not isinstance(value, list):
        yield name, value
    elif key in BY_RUN + BY_EPISODE:
        yield f"{name}.mean", _mean(value)
        if key in BY_EPISODE:
            yield f"{name}.final", _mean(value[-len(value) // 10 :])
    elif not value or isinstance(value[0], Mapping | list):
        yield f"{name}.count", len(value)
    elif len(value) <= MAX_ENTRIES:
        yield from ((f"{name}.{index}", item) for index, item in enumerate(value))


def _mean(values: list[Any]) -> float | None:
    return None if None in values else sum(values) / len(values)
