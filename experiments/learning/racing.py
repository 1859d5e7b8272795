"""Two trained predators after one prey: the test phase of the dissertation's Case B."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import resolve_seed, whole_number
from classical.errors import InputError
from classical.tasks.pursuit import MAX_SIZE, PursuitEnv, Race
from classical.tasks.spaces import Numbering

from ..runs import Result, Table
from .result import AgentLike, agents_read, as_agent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_RACES = 1_000_000
MAX_RACE_STEPS = 100_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RaceResult(Result):
    races: Race

    @property
    def title(self) -> str:
        return f"Pursuit: {self.settings['first']} against {self.settings['second']}"

    @property
    def origin(self) -> str:
        return "Both predators follow their best actions, which is classical. No circuit runs in a race."

    def data(self) -> dict[str, Any]:
        races = self.races
        unfinished = len(races.steps) - races.first_wins - races.second_wins - races.ties
        return {
            "first_wins": races.first_wins,
            "second_wins": races.second_wins,
            "ties": races.ties,
            "unfinished": unfinished,
            "mean_steps": races.steps.mean(),
        }

    def tables(self) -> list[Table]:
        return [Table([(key.replace("_", " ").capitalize(), value) for key, value in self.data().items()])]

    def plot(self) -> "Figure":
        steps, first, second = self.races
        with plotting.figure() as (canvas, axes):
            bins = np.arange(0.5, np.percentile(steps, 99) + 1.5)
            for label, won in (
                ("first alone", first & ~second),
                ("second alone", second & ~first),
                ("both", first & second),
            ):
                axes.hist(steps[won], bins, histtype="step", linewidth=1.5, label=label)
            axes.set(xlabel="steps to the catch", ylabel="races")
            axes.legend()
        return canvas

    def arrays(self) -> dict[str, Any]:
        return self.races._asdict()


def race(
    first: AgentLike,
    second: AgentLike,
    *,
    races: int = 50_000,
    max_steps: int = 1000,
    seed: int | None = None,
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
    env = PursuitEnv(min(max(2, (round(one.numbering.states**0.5) + 1) // 2), MAX_SIZE))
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
