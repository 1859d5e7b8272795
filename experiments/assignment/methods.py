"""The coordinators by name: what each can take, and how it is wired to a backend."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from classical.assignment.auto.coordinator import Auto
from classical.assignment.dissertation.approach1 import Approach1
from classical.assignment.dissertation.approach2 import Approach2
from classical.assignment.dissertation.coins import LEVELS, exact_coins
from classical.assignment.dissertation.fictitious_play import FictitiousPlay
from classical.assignment.hungarian import Hungarian
from classical.assignment.posterior import Posterior, Sampler, exact_sampler
from classical.assignment.swarm import Steering, Swarm
from classical.checks import one_of, positive_number, whole_number
from classical.errors import InputError
from classical.pool import Pool

if TYPE_CHECKING:
    from qcircuits.running import Backend, Runner

Answer = TypeVar("Answer")
MAX_ESTIMATE_SHOTS = 10_000
MOST_IN_A_NOISY_POSTERIOR = 5


class Method(NamedTuple):
    uses_circuits: bool
    takes_spare_targets: bool
    most_pairs: int
    """The limit on agents × targets."""
    most_compared: int
    """Up to how many agents it joins the default comparison."""


METHODS = {
    "auto": Method(False, True, 10**11, 10**6),
    "hungarian": Method(False, True, 10_000**2, 200),
    "fictitious": Method(False, False, 2_000**2, 50),
    "approach1": Method(True, False, 200**2, 20),
    "approach2": Method(True, False, 200**2, 20),
    "posterior": Method(True, False, 6**2, 5),
}


@dataclass(frozen=True)
class Tuning:
    """The settings of single methods."""

    shots: int
    gain: float
    gain_offset: float | None

    @classmethod
    def of(cls, swarm: Swarm, shots: int, gain: float | None, gain_offset: float | None) -> "Tuning":
        paper_gain = 10.0 if len(swarm.agents) < 20 else 30.0
        return cls(
            whole_number("shots", shots, 1, MAX_ESTIMATE_SHOTS),
            paper_gain if gain is None else positive_number("gain", gain),
            None if gain_offset is None else positive_number("gain_offset", gain_offset),
        )


def refusal(name: str, swarm: Swarm, runner: "Runner | None") -> str | None:
    """Why the method cannot steer this swarm on this backend, if it cannot."""
    method, agents, targets = METHODS[name], len(swarm.agents), len(swarm.slots)
    if targets > agents and not method.takes_spare_targets:
        return (
            f"{name} needs as many targets as agents, not {targets:,} for {agents:,}. Use auto or hungarian."
        )
    if agents * targets > method.most_pairs:
        most = round(method.most_pairs**0.5)
        return (
            f"{name} is limited to {most:,} agents × {most:,} targets, not {agents:,} × {targets:,}. "
            "Use auto."
        )
    if name == "posterior" and runner is not None and runner.queued:
        return (
            f"posterior needs a new job for each redraw, about 100 a run, and every job on {runner.name} "
            "waits in a queue. Use approach1 or approach2 there, or a local backend."
        )
    if name == "posterior" and runner is not None and runner.noisy and agents > MOST_IN_A_NOISY_POSTERIOR:
        return (
            f"With noise, posterior is limited to {MOST_IN_A_NOISY_POSTERIOR} agents, not {agents}: its "
            "circuit would take hours to simulate. Use approach2, or the backend aer."
        )
    return None


def named_methods(method: str | Iterable[str]) -> list[str]:
    """The names in `"auto"`, `"auto,hungarian"` or a list."""
    try:
        names = method.replace(",", " ").split() if isinstance(method, str) else list(method)
    except TypeError:
        raise InputError(f"method must be a name or a list of names, not {type(method).__name__}.") from None
    return list(dict.fromkeys(one_of("method", name, METHODS) for name in names or [""]))


def suitable_methods(swarm: Swarm, runner: "Runner | None") -> list[str]:
    """The default comparison. Under noise, posterior's circuit is too deep from five agents on."""
    too_deep = runner is not None and runner.noisy and len(swarm.agents) > 4
    return [
        name
        for name, method in METHODS.items()
        if len(swarm.agents) <= method.most_compared
        and refusal(name, swarm, runner) is None
        and not (name == "posterior" and too_deep)
    ]


def runner_for(names: Iterable[str] | None, backend: "Backend", seed: int) -> "Runner | None":
    """The backend's runner. Qiskit is not even imported for classical methods on the default backend."""
    needed = names is None or any(METHODS[name].uses_circuits for name in names)
    if isinstance(backend, str) and (backend == "exact" or (backend == "aer" and not needed)):
        return None
    from qcircuits.running import open_runner

    return open_runner(backend, seed)


class Spent(NamedTuple):
    """Measured shots that steered an agent, and shots that noise had made invalid."""

    used: int = 0
    invalid: int = 0


def drive(
    name: str,
    swarm: Swarm,
    tuning: Tuning,
    runner: "Runner | None",
    seed: int,
    work: Callable[[Callable[[int], Steering]], Answer],
) -> tuple[Answer, Callable[[], Spent]]:
    """Hand `work` a maker of the method's steering for a batch of runs. Also returns a count of the shots."""

    def with_sources(pool: Pool | None, sampler: Sampler | None = None) -> Answer:
        rng = np.random.default_rng([seed, *b"rounding"])
        return work(lambda runs: _steering(name, swarm, runs, tuning, pool, sampler, rng))

    if runner is None or not METHODS[name].uses_circuits:
        rng = np.random.default_rng([seed, *b"exact"])
        pool = Pool(
            LEVELS, lambda wanted: {key: exact_coins(key, draws, rng) for key, draws in wanted.items()}
        )
        return with_sources(pool if name == "approach2" else None, exact_sampler(rng)), Spent

    from qcircuits.assignment.pairs import PairCoins
    from qcircuits.assignment.rank import RankSampler
    from qcircuits.running import run_pooled

    if name == "posterior":
        sampler = RankSampler(len(swarm.agents), runner)
        return with_sources(None, sampler), lambda: Spent(sampler.used, sampler.invalid)
    coins = PairCoins()
    answer, pool = run_pooled(with_sources, coins, runner, seed)
    return answer, lambda: Spent(pool.used, coins.invalid)


def _steering(
    name: str,
    swarm: Swarm,
    runs: int,
    tuning: Tuning,
    pool: Pool | None,
    sampler: Sampler | None,
    rng: np.random.Generator,
) -> Steering:
    if name == "approach1":
        return Approach1(
            swarm,
            runs,
            gain=tuning.gain,
            gain_offset=tuning.gain_offset,
            shots=tuning.shots,
            pool=pool,
            rng=rng,
        )
    if name == "approach2":
        assert pool is not None
        return Approach2(swarm, runs, pool=pool, rng=rng)
    if name == "posterior":
        assert sampler is not None
        return Posterior(swarm, shots=tuning.shots, sampler=sampler)
    if name == "fictitious":
        return FictitiousPlay(swarm, runs)
    return Hungarian(swarm) if name == "hungarian" else Auto(swarm, runs)
