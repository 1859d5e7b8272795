"""The Python call behind `qagents sync`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from classical.checks import whole_number
from classical.errors import InputError
from classical.storage import PathLike
from classical.sync import Network, Simulator, example, learn
from classical.sync.examples import NAMES
from classical.sync.learning import MOST_STEPS

from .result import SyncResult

COMPARED_STATES = 100
GRAPH_SUFFIXES = (
    ".csv",
    ".tsv",
    ".xlsx",
    ".graphml",
    ".gml",
    ".gexf",
    ".net",
    ".mtx",
    ".mat",
    ".npy",
    ".edges",
)


class Chosen(NamedTuple):
    name: str
    network: Network
    read: Sequence[str] = ()


def sync(
    network: PathLike | Network = "six",
    *,
    method: str = "auto",
    agents: int | None = None,
    leader: str | None = None,
    noise: float = 0.0,
    iterations: int | None = None,
    steps: int = 60,
    simulator: Simulator | None = None,
    seed: int | None = None,
) -> SyncResult:
    """Learn neighbour-only gains that make a network follow its leader, and certify them.

    Args:
        network: A built-in name, a TOML file or a `classical.sync.Network`.
        method: `auto`, `least-squares` or `actor-critic`. `printed-least-squares` and
            `printed-actor-critic` are the paper's own forms, which fail.
        agents, leader: The size and the dynamics of a built-in network.
        noise: The standard deviation of the sensor noise while learning.
        iterations: The most that the learner runs.
        steps: The length of the run that the plots show.
        simulator: Your own source of data, in place of the network's A.

    A policy that is not certified is returned too, for inspection. Check `certified`.

    >>> import qagents
    >>> result = qagents.sync("six", seed=0)
    >>> result.certified, round(result.cost)
    (True, 378)
    """
    steps = whole_number("steps", steps, 1, MOST_STEPS)
    name, chosen, read = _choose(network, agents, leader)
    policy = learn(chosen, method=method, simulator=simulator, noise=noise, iterations=iterations, seed=seed)
    is_compared = chosen.size <= COMPARED_STATES
    settings = {
        "network": name,
        "agents": chosen.agents,
        "leader": leader,
        "method": method,
        "noise": noise,
        "iterations": iterations,
        "steps": steps,
        "simulator": None if simulator is None else type(simulator).__name__,
        "seed": policy.seed,
    }
    return SyncResult(
        settings=settings,
        read=read,
        network=chosen,
        policy=policy,
        trajectory=policy.simulate(steps),
        idle_cost=replace(policy, gain=0 * policy.gain).simulate(steps, kept=0).cost,
        evaluation=policy.evaluate() if is_compared else None,
        references=policy.references() if is_compared else None,
    )


def _choose(network: PathLike | Network, agents: int | None, leader: str | None) -> Chosen:
    if isinstance(network, str) and network in NAMES:
        return Chosen(network, example(network, agents=agents, leader="paper" if leader is None else leader))
    if not isinstance(network, Network | str | os.PathLike):
        raise InputError(f"network must be a name, a TOML file or a Network, not {type(network).__name__}.")
    if not isinstance(network, Network):
        suffix = Path(network).suffix.lower()
        if suffix in GRAPH_SUFFIXES:
            raise InputError(
                f"{network} is only a graph. Give a TOML file with A, B, pinning and "
                f'graph = "{Path(network).name}".'
            )
        if not suffix and not Path(network).exists():
            raise InputError(f"{network} is neither a TOML file nor one of the networks {', '.join(NAMES)}.")
    if agents is not None or leader is not None:
        raise InputError("agents and leader change built-in networks only. Leave them out for your own.")
    if isinstance(network, Network):
        return Chosen("your own", network)
    from classical.sync.files import described_network

    return Chosen(str(network), *described_network(network))
