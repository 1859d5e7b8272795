"""The table of coordinators by name, their limits, and how each is connected to a backend."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from classical.assignment.auto.coordinator import Auto
from classical.assignment.auto.rematching import Rematching
from classical.assignment.dissertation.approach1 import Approach1
from classical.assignment.dissertation.approach2 import Approach2
from classical.assignment.dissertation.coins import LEVELS, exact_coins
from classical.assignment.dissertation.fictitious_play import FictitiousPlay
from classical.assignment.hungarian import Hungarian, linear_assignment
from classical.assignment.live import Matcher
from classical.assignment.posterior import Posterior, Sampler, exact_sampler
from classical.assignment.swarm import MAX_AGENTS, MAX_TARGETS, Steering, Swarm
from classical.checks import one_of, positive_number, whole_number
from classical.errors import InputError, option
from classical.pool import Pool

if TYPE_CHECKING:
    from qcircuits.running import Backend, Runner

Answer = TypeVar("Answer")
MAX_ESTIMATE_SHOTS = 10_000
MAX_NOISY_RANK_AGENTS = 5
PAIR, RANK = "pair", "rank"


class Tuning(NamedTuple):
    """The options of `assign` that only some methods use."""

    shots: int
    gain: float
    gain_offset: float | None


class Batch(NamedTuple):
    """What a method is given, to steer `runs` independent runs of the swarm at once."""

    swarm: Swarm
    runs: int
    tuning: Tuning
    rng: np.random.Generator
    source: Any
    """Of its draws: a `Pool` for the circuit `PAIR`, a `Sampler` for `RANK`, and None if it is classical."""
    is_measured: bool
    """Whether the source gives measured shots, and not draws from the closed form."""


class Method(NamedTuple):
    """A row of `METHODS`."""

    build: Callable[[Batch], Steering]
    max_agents: int
    """Its square is the limit on agents × targets."""
    max_compared: int = 0
    """Up to how many agents it joins the default comparison."""
    circuit: str | None = None
    """`PAIR` or `RANK`, or None if it is classical."""
    origin: str = "draws came from {}"
    """What the report says of its use of the circuit, with a gap for the backend."""
    matcher: Callable[[Swarm], Matcher] | None = None
    """Builds its matching for a fleet that changes. With one, it takes spares and a speed limit too."""


def _approach1(batch: Batch) -> Steering:
    swarm, runs, (shots, gain, offset), rng, source, is_measured = batch
    pool = source if is_measured else None
    return Approach1(swarm, runs, gain=gain, gain_offset=offset, shots=shots, pool=pool, rng=rng)


def _approach2(batch: Batch) -> Steering:
    return Approach2(batch.swarm, batch.runs, pool=batch.source, rng=batch.rng)


def _posterior(batch: Batch) -> Steering:
    return Posterior(batch.swarm, shots=batch.tuning.shots, sampler=batch.source)


def _hungarian_matcher(swarm: Swarm) -> Matcher:
    return lambda points, targets, remaining: linear_assignment(points, targets)


# Each row: how to build it, the limit on agents, and up to how many it is compared by default.
METHODS = {
    "auto": Method(lambda batch: Auto(batch.swarm, batch.runs), MAX_TARGETS, MAX_AGENTS, matcher=Rematching),
    "hungarian": Method(lambda batch: Hungarian(batch.swarm), 10_000, 200, matcher=_hungarian_matcher),
    "fictitious": Method(lambda batch: FictitiousPlay(batch.swarm, batch.runs), 2_000, 50),
    "approach1": Method(_approach1, 200, 20, PAIR, "weights came from {}, of separate pair states"),
    "approach2": Method(
        _approach2, 200, 20, PAIR, "draws came from {}, of chained pairs, not one entangled state"
    ),
    "posterior": Method(_posterior, 6, 5, RANK, "draws came from {}, of one entangled state"),
}


def checked_tuning(swarm: Swarm, shots: int, gain: float | None, gain_offset: float | None) -> Tuning:
    """From users' values. The default gain is the paper's K_g: 10, or 30 from 20 agents on.

    That is a rate, which scales with the horizon. Over the time left, as in Eq. 185, it is a pure number.
    """
    paper_gain = (10.0 if len(swarm.agents) < 20 else 30.0) * (swarm.pace if gain_offset is None else 1)
    return Tuning(
        whole_number("shots", shots, 1, MAX_ESTIMATE_SHOTS),
        paper_gain if gain is None else positive_number("gain", gain),
        None if gain_offset is None else positive_number("gain_offset", gain_offset),
    )


def refusal(name: str, swarm: Swarm, runner: "Runner | None") -> str | None:
    """Why the method cannot steer this swarm on this backend, if it cannot."""
    method, agents, targets = METHODS[name], len(swarm.agents), len(swarm.slots)
    if targets != agents and not method.matcher:
        return (
            f"{name} needs as many targets as agents, not {targets:,} for {agents:,}. Use auto or hungarian."
        )
    if swarm.max_speed < math.inf and not method.matcher:
        return f"{name} takes no {option('max_speed')}. Use auto or hungarian."
    if agents * targets > method.max_agents**2:
        return (
            f"{name} is limited to {method.max_agents:,} agents × {method.max_agents:,} targets, "
            f"not {agents:,} × {targets:,}. Use auto."
        )
    if method.circuit != RANK or runner is None:
        return None
    if runner.queued:
        return (
            f"{name} needs a new job for each redraw, about 100 a run, and every job on {runner.name} "
            "waits in a queue. Use approach1 or approach2 there, or a local backend."
        )
    if runner.noisy and agents > MAX_NOISY_RANK_AGENTS:
        return (
            f"With noise, {name} is limited to {MAX_NOISY_RANK_AGENTS} agents, not {agents}: its "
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
        if len(swarm.agents) <= method.max_compared
        and refusal(name, swarm, runner) is None
        and not (method.circuit == RANK and too_deep)
    ]


def runner_for(names: Iterable[str] | None, backend: "Backend", seed: int) -> "Runner | None":
    """The backend's runner. Qiskit is not even imported for classical methods on the default backend."""
    needed = names is None or any(METHODS[name].circuit for name in names)
    if isinstance(backend, str) and (backend == "exact" or (backend == "aer" and not needed)):
        return None
    from qcircuits.running import open_runner

    return open_runner(backend, seed)


class ShotCounts(NamedTuple):
    """Measured shots that steered an agent, and shots that noise had made invalid."""

    used: int = 0
    invalid: int = 0


def run_method(
    name: str,
    swarm: Swarm,
    tuning: Tuning,
    runner: "Runner | None",
    seed: int,
    work: Callable[[Callable[[int], Steering]], Answer],
) -> tuple[Answer, Callable[[], ShotCounts]]:
    """Connect the method to its source of draws, and call `work` with a builder of its steering for n runs.

    Returns what `work` returned, and a function that counts the shots so far.
    """
    method = METHODS[name]

    def work_with(source: Any, is_measured: bool = True) -> Answer:
        rng = np.random.default_rng([seed, *b"rounding"])
        return work(lambda runs: method.build(Batch(swarm, runs, tuning, rng, source, is_measured)))

    if runner is None or method.circuit is None:
        return work_with(_closed_form(method.circuit, seed), is_measured=False), ShotCounts

    from qcircuits.assignment.pairs import PairCoins
    from qcircuits.assignment.rank import RankSampler
    from qcircuits.running import run_pooled

    if method.circuit == RANK:
        sampler = RankSampler(len(swarm.agents), runner)
        return work_with(sampler), lambda: ShotCounts(sampler.used, sampler.invalid)
    coins = PairCoins()
    answer, pool = run_pooled(work_with, coins, runner, seed)
    return answer, lambda: ShotCounts(pool.used, coins.invalid)


def _closed_form(circuit: str | None, seed: int) -> Pool | Sampler | None:
    """The circuit's source of draws on the backend `exact`, which needs no Qiskit."""
    rng = np.random.default_rng([seed, *b"exact"])
    if circuit == PAIR:
        return Pool(
            LEVELS, lambda wanted: {key: exact_coins(key, draws, rng) for key, draws in wanted.items()}
        )
    return exact_sampler(rng) if circuit == RANK else None
