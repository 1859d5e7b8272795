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


def run_pooled(
    algorithm: Callable[[Pool], Answer], circuits: PoolCircuits, runner: Runner | None, seed: int
) -> tuple[Answer, Pool]:
    """Run an algorithm on measured shots, or on the closed form where there is no runner.

    Before a queued backend is used, the algorithm is rehearsed on the closed form to forecast each key's
    demand, so it must start afresh at each call. Nothing drawn in the rehearsal reaches the answer.
    """
    rng = np.random.default_rng([seed, *b"exact"])

    def closed_form(wanted: Mapping[int, int]) -> dict[int, Outcomes]:
        return {key: circuits.exact(key, draws, rng) for key, draws in wanted.items()}

    pool = Pool(circuits.keys, closed_form)
    if runner is not None:

        def measured(wanted: Mapping[int, int]) -> dict[int, Outcomes]:
            outcomes = runner.run([circuits.request(key, draws) for key, draws in wanted.items()])
            draws = {key: circuits.decode(key, codes) for key, codes in zip(wanted, outcomes, strict=True)}
            runner.note_dropped(sum(codes.size for codes in outcomes) - sum(map(len, draws.values())))
            return draws

        if not runner.queued:
            pool = Pool(circuits.keys, measured)
        else:
            rehearsal = algorithm(pool), pool
            pool = Pool(circuits.keys, measured, pool.forecast())
            pool.top_up()
            if runner.is_rehearsal:
                return rehearsal
    return algorithm(pool), pool
