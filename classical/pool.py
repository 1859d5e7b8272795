"""A pool of draws: the one seam between the algorithms and whatever makes their random choices.

A key stands for one distribution. Kernels `take` its outcomes, each once. A kernel that finds a key
empty returns before it changes anything; Python calls `Pool.refill` and re-enters with the new `draws`.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .checks import Ints
from .compiled import step_kernel
from .errors import RunError

Outcomes = NDArray[np.int16]
EMPTY = -1
FIRST_BATCH = 256
MAX_BATCH = 32_768
FRUITLESS_REFILLS = 8
# A queued job costs far more than its shots, so a forecast is generous.
FORECAST_MARGIN = 2
MIN_STOCK = 512
WIDE_USE = 0.25


class Source(Protocol):
    """What fills a pool: the closed form, or measured shots."""

    def __call__(self, wanted: Mapping[int, int], /) -> Mapping[int, Outcomes]:
        """Fresh independent outcomes, about as many for each key as are wanted."""


class Draws(NamedTuple):
    """What kernels see. The unused outcomes of a key are `outcomes[cursor[key]:end[key]]`."""

    outcomes: Outcomes
    cursor: Ints
    end: Ints


@step_kernel
def take(draws: Draws, key: int) -> int:
    """Use up the key's next outcome, or return `EMPTY`."""
    position = draws.cursor[key]
    if position == draws.end[key]:
        return EMPTY
    draws.cursor[key] = position + 1
    return int(draws.outcomes[position])


@step_kernel
def round_at_random(level: float, uniform: float) -> int:
    """One of the two whole numbers around `level`, with `level` as the mean."""
    return int(np.floor(level + uniform))


class Pool:
    """Owns the draws of keys 0 to `keys` − 1, and decides how many to order from the source.

    With no forecast, a key's orders grow with its use. With a `forecast` of each key's total demand, every
    refill tops up all keys together, because each order then waits in a queue.
    """

    def __init__(self, keys: int, source: Source, forecast: Mapping[int, int] | None = None) -> None:
        self.draws = Draws(np.empty(0, np.int16), np.zeros(keys, np.int64), np.zeros(keys, np.int64))
        self._source = source
        self._forecast = forecast
        self._received: dict[int, int] = {}
        self._filled = 0

    def widen(self, keys: int) -> None:
        """Own at least this many keys. This replaces `draws`."""
        outcomes, cursor, end = self.draws
        more = (0, max(keys - len(end), 0))
        self.draws = Draws(outcomes, np.pad(cursor, more), np.pad(end, more))

    def usage(self) -> dict[int, int]:
        """How many outcomes of each key have been taken."""
        return {key: received - self._left(key) for key, received in self._received.items()}

    @property
    def used(self) -> int:
        """How many outcomes have been taken, of all keys."""
        return sum(self.usage().values())

    def forecast(self) -> dict[int, int]:
        """The demand to expect of another run like the one that used this pool."""
        usage = self.usage()
        # A run that met many of the keys may well meet any of the others.
        keys = range(len(self.draws.end)) if len(usage) >= WIDE_USE * len(self.draws.end) else usage
        return {key: FORECAST_MARGIN * usage.get(key, 0) for key in keys}

    def top_up(self, short: Mapping[int, int] | None = None) -> None:
        """Place one order: for the keys that are `short`, and with a forecast, for all that run low."""
        if order := self._order(short or {}):
            for key, outcomes in self._source(order).items():
                self._store(key, outcomes)

    def refill(self, needed: Mapping[int, int]) -> None:
        """Make at least `needed[key]` outcomes available for each key. This replaces `draws`."""
        for _ in range(FRUITLESS_REFILLS):
            short = {int(key): int(count) for key, count in needed.items() if self._left(key) < count}
            if not short:
                return
            self.top_up(short)
        raise RunError("The backend keeps returning shots that are no valid outcome. Try a less noisy one.")

    def _left(self, key: int) -> int:
        return int(self.draws.end[key] - self.draws.cursor[key])

    def _order(self, short: Mapping[int, int]) -> dict[int, int]:
        if self._forecast is None:
            return {
                key: count + min(max(FIRST_BATCH, self._received.get(key, 0) // 2), MAX_BATCH)
                for key, count in short.items()
            }
        usage = self.usage()
        order = {}
        for key in sorted({*self._forecast, *usage, *short}):
            expected = max(self._forecast.get(key, 0), FORECAST_MARGIN * usage.get(key, 0), MIN_STOCK)
            stock = expected + FORECAST_MARGIN * short.get(key, 0)
            if key in short or self._left(key) < stock // FORECAST_MARGIN:
                order[key] = stock - self._left(key)
        return order

    def _store(self, key: int, fresh: Outcomes) -> None:
        stock = np.concatenate([self.draws.outcomes[self.draws.cursor[key] : self.draws.end[key]], fresh])
        self.draws.cursor[key] = self.draws.end[key]
        if self._filled + len(stock) > len(self.draws.outcomes):
            self._compact(room=len(stock))
        self._append(key, stock)
        self._received[key] = self._received.get(key, 0) + len(fresh)

    def _compact(self, room: int) -> None:
        old, cursor, end = self.draws
        unused = sum(map(self._left, self._received))
        self.draws = Draws(np.empty(2 * (unused + room) + MAX_BATCH, np.int16), cursor, end)
        self._filled = 0
        for key in self._received:
            self._append(key, old[cursor[key] : end[key]])

    def _append(self, key: int, stock: Outcomes) -> None:
        start, self._filled = self._filled, self._filled + len(stock)
        self.draws.outcomes[start : self._filled] = stock
        self.draws.cursor[key], self.draws.end[key] = start, self._filled
