"""Filling a pool of draws with measured shots."""

from collections.abc import Callable, Mapping
from typing import Protocol, TypeVar

import numpy as np

from classical.checks import Ints
from classical.pool import Outcomes, Pool

from .requests import Request
from .runner import Runner

Answer = TypeVar("Answer")


class PoolCircuits(Protocol):
    """The circuit behind each key of a pool, and its closed form."""

    @property
    def keys(self) -> int:
        """How many keys there are."""

    def request(self, key: int, draws: int) -> Request:
        """Shots that give about this many draws."""

    def decode(self, key: int, codes: Ints) -> Outcomes:
        """The draws in the request's outcomes, without the shots that noise has made invalid."""

    def exact(self, key: int, draws: int, rng: np.random.Generator) -> Outcomes:
        """Draws from the closed form."""


def open_pool(circuits: PoolCircuits, runner: Runner | None, seed: int, forecast: Mapping[int, int]) -> Pool:
    """A pool of measured shots, or of draws from the closed form where there is no runner.

    Only a queued backend needs the `forecast` of each key's demand.
    """
    rng = np.random.default_rng([seed, *b"exact"])

    def closed_form(wanted: Mapping[int, int]) -> dict[int, Outcomes]:
        return {key: circuits.exact(key, draws, rng) for key, draws in wanted.items()}

    if runner is None:
        return Pool(circuits.keys, closed_form)

    def measured(wanted: Mapping[int, int]) -> dict[int, Outcomes]:
        outcomes = runner.run([circuits.request(key, draws) for key, draws in wanted.items()])
        draws = {key: circuits.decode(key, codes) for key, codes in zip(wanted, outcomes, strict=True)}
        runner.note_dropped(sum(codes.size for codes in outcomes) - sum(map(len, draws.values())))
        return draws

    return Pool(circuits.keys, measured, forecast if runner.queued else None)


def run_pooled(
    algorithm: Callable[[Pool], Answer], circuits: PoolCircuits, runner: Runner | None, seed: int
) -> tuple[Answer, Pool]:
    """Run an algorithm on measured shots, or on the closed form where there is no runner.

    Before a queued backend is used, the algorithm is rehearsed on the closed form to forecast each key's
    demand, so it must start afresh at each call. Nothing drawn in the rehearsal reaches the answer.
    """
    if runner is None or not runner.queued:
        pool = open_pool(circuits, runner, seed, {})
        return algorithm(pool), pool
    rehearsed = open_pool(circuits, None, seed, {})
    rehearsal = algorithm(rehearsed)
    pool = open_pool(circuits, runner, seed, rehearsed.forecast())
    pool.top_up()
    return (rehearsal, rehearsed) if runner.is_rehearsal else (algorithm(pool), pool)
