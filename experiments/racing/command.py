"""`race`: two trained predators after one prey, the test phase of Rajagopal's Case B (Table 2.1)."""

from typing import Annotated

import numpy as np

from classical.checks import resolve_seed, whole_number
from classical.errors import InputError
from classical.tasks.pursuit import MAX_SIZE, PursuitEnv
from classical.tasks.spaces import Numbering

from ..commands import Argument, Option, command, kinds
from ..commands.options import Seed
from ..learning.result import AgentLike, agents_read, as_agent
from .result import RaceResult

MAX_RACES = 1_000_000
MAX_RACE_STEPS = 100_000


@command()
def race(
    first: Annotated[AgentLike, Argument("DIR", "A saved run that learnt the task pursuit.", kinds.path)],
    second: Annotated[AgentLike, Argument("DIR", "Another such run.", kinds.path)],
    *,
    races: Annotated[int, Option("N", "How many races to run.")] = 50_000,
    max_steps: Annotated[int, Option("N", "Call a race off here.")] = 1000,
    seed: Seed = None,
) -> RaceResult:
    """Race two agents that were trained on `pursuit`, given as results, agents or saved runs.

    >>> from qagents import learn
    >>> trained = learn("pursuit", episodes=200, backend="exact", seed=0).agent
    >>> race(trained, trained, races=10, seed=0).races.first_wins
    0
    """
    races, seed = whole_number("races", races, 1, MAX_RACES), resolve_seed(seed)
    max_steps = whole_number("max_steps", max_steps, 1, MAX_RACE_STEPS)
    one, other = as_agent(first), as_agent(second)
    size = (round(one.numbering.states**0.5) + 1) // 2  # A grid has (2·size − 1)² offsets.
    env = PursuitEnv(min(max(2, size), MAX_SIZE))
    numbering = Numbering.of(env.observation_space, env.action_space)
    if not (numbering.matches(one.numbering) and numbering.matches(other.numbering)):
        raise InputError(f"A race needs two agents trained on pursuit of one size, not {one} and {other}.")
    return RaceResult(
        settings={
            "first": one.settings.rule,
            "second": other.settings.rule,
            "races": races,
            "max_steps": max_steps,
            "seed": seed,
        },
        read=agents_read([(first, one), (second, other)]),
        races=env.race((one.policy, other.policy), races, max_steps, np.random.default_rng(seed)),
    )
