"""`sync`: learns gains for a network, certifies them and simulates them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from classical.checks import whole_number
from classical.errors import InputError
from classical.storage import PathLike
from classical.sync import Network, Simulator, example, learn
from classical.sync.examples import NAMES
from classical.sync.policy import MAX_STEPS

from ..commands import Argument, Option, command
from ..commands.options import Seed
from .result import SyncResult

MAX_COMPARED_STATES = 100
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


class NamedNetwork(NamedTuple):
    """A network, its name in the report, and a line for each file that it was read from."""

    name: str
    network: Network
    read: Sequence[str] = ()


@command(metrics=["certified", "cost", "spectral_radius"], files=["gain.npz", "uncertified-gain.npz"])
def sync(
    network: Annotated[
        PathLike | Network,
        Argument("NAME|FILE.toml", f"{', '.join(NAMES)}, or your own. six is the paper's."),
    ] = "six",
    *,
    method: Annotated[
        str,
        Option(
            "NAME",
            "auto (learn, then refine), least-squares (Algorithm 1) or actor-critic (Algorithm 2). "
            "printed-least-squares and printed-actor-critic are the paper's own forms, which fail.",
        ),
    ] = "auto",
    agents: Annotated[int | None, Option("N", "The size of a built-in network. Default: 12.")] = None,
    leader: Annotated[
        str | None,
        Option("NAME", "A built-in network's A: paper (default), rotating, drifting, growing or exploding."),
    ] = None,
    noise: Annotated[float, Option("SD", "Sensor noise while learning. Offsets start at about 1.")] = 0.0,
    iterations: Annotated[int | None, Option("N", "The most that the learner runs. Default: 100.")] = None,
    steps: Annotated[
        int | None, Option("N", "The length of the run that the plots show. Default: until it has settled.")
    ] = None,
    simulator: Simulator | None = None,
    seed: Seed = None,
) -> SyncResult:
    """Learn neighbour-only gains that make a network follow its leader, and certify them.

    `simulator` is your own source of data, in place of the network's A. A policy that is not certified is
    returned too, for inspection. Check `certified`.

    >>> result = sync("six", seed=0)
    >>> result.certified, round(result.cost)
    (True, 378)
    """
    steps = None if steps is None else whole_number("steps", steps, 1, MAX_STEPS)
    name, chosen, read = _find_network(network, agents, leader)
    policy = learn(chosen, method=method, simulator=simulator, noise=noise, iterations=iterations, seed=seed)
    is_compared = chosen.size <= MAX_COMPARED_STATES
    trajectory = policy.simulate(steps)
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
        trajectory=trajectory,
        idle_cost=policy.idle_run_cost(int(trajectory.steps[-1])),
        evaluation=policy.evaluate() if is_compared else None,
        references=policy.references() if is_compared else None,
    )


def _find_network(network: PathLike | Network, agents: int | None, leader: str | None) -> NamedNetwork:
    if isinstance(network, str) and network in NAMES:
        leader = "paper" if leader is None else leader
        return NamedNetwork(network, example(network, agents=agents, leader=leader))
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
        return NamedNetwork("your own", network)
    from classical.sync.files import described_network

    return NamedNetwork(str(network), *described_network(network))
