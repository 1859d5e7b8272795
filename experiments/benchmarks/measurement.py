"""One measured figure, and how work is timed."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ..runs.content import cell_text


class Measurement(NamedTuple):
    """A figure and its target, if it has one. A value of None means not measured, and `detail` says why."""

    name: str
    value: float | None
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool | None:
        """Whether the value is within its bounds. None without a value or without bounds."""
        if self.value is None or (self.at_least is None and self.at_most is None):
            return None
        high_enough = self.at_least is None or self.value >= self.at_least
        return bool(high_enough and (self.at_most is None or self.value <= self.at_most))

    @property
    def target(self) -> str:
        """The bounds as text, such as "≥ 2×"."""
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        return ", ".join(f"{sign} {self.with_unit(bound)}" for sign, bound in bounds if bound is not None)

    def with_unit(self, number: float | None) -> str:
        """A number to four digits, with this measurement's unit."""
        if number is None:
            return "not measured"
        space = "" if self.unit in ("", "×", "%") else " "
        return f"{cell_text(number if isinstance(number, int) else float(f'{number:.4g}'))}{space}{self.unit}"


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The seconds of the fastest of some calls, which leaves out compilation and other programs' load."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
