"""A limit on wall-clock time, which training shares out among its stages."""

import math
import time


class OutOfTime(Exception):
    """Too little time is left for another stage."""


class Deadline:
    """A number of seconds from now. By default it never comes."""

    def __init__(self, seconds: float = math.inf, whole: "Deadline | None" = None) -> None:
        self._began, self._seconds = time.perf_counter(), seconds
        self._whole: Deadline = whole._whole if whole else self
        self.has_cut_short = False
        """Whether any part of it was found to have passed, so that some work was left undone."""

    @property
    def elapsed(self) -> float:
        """The seconds since it was set."""
        return time.perf_counter() - self._began

    @property
    def share_used(self) -> float:
        """From 0 when it was set to 1 when it comes."""
        return self.elapsed / self._seconds if self._seconds > 0 else 1.0

    @property
    def has_passed(self) -> bool:
        """Whether the time is up."""
        self._whole.has_cut_short |= (has_passed := self.share_used >= 1)
        return has_passed

    def allows(self, seconds: float) -> bool:
        """Whether that much time is left."""
        return not self.part(reserve=seconds).has_passed

    def part(self, share: float = 1.0, reserve: float = 0.0) -> "Deadline":
        """A deadline for this share of the time that is left, once `reserve` seconds are set aside."""
        return Deadline(share * (self._seconds - self.elapsed - reserve), self)
