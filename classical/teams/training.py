"""The referee of learning: it draws inputs, pays rewards, and tells each agent only its own part."""

from typing import NamedTuple

import numpy as np

from ..checks import Floats, Ints
from ..progress import progress
from .game import TeamGame
from .learners import Learner
from .measurements import Measurements
from .strategy import Source, Strategy, joint_inputs, maximally_entangled

TURNS = 32
"""Of each agent. They take turns by a clock that they agreed on beforehand."""
MIN_ROUNDS = 1000


class Training(NamedTuple):
    """What was learnt. After `rounds[k]` rounds, the strategy had the exact value `values[k]`."""

    strategy: Strategy
    rounds: Ints
    values: Floats


def train(game: TeamGame, dimension: int, rounds: int, source: Source, rng: np.random.Generator) -> Training:
    """Let agents who share a maximally entangled state learn, from so many rounds in all.

    >>> from classical.teams.examples import example
    >>> from classical.teams.strategy import closed_form_source
    >>> rng = np.random.default_rng(0)
    >>> bool(train(example("chsh"), 2, 50_000, closed_form_source(rng), rng).values[-1] > 0.85)
    True
    """
    learners = [
        Learner(inputs, actions, dimension, own)
        for inputs, actions, own in zip(game.inputs, game.actions, rng.spawn(game.agents), strict=True)
    ]
    state = maximally_entangled(game.agents, dimension)
    strategy = Strategy(state, [learner.measurements for learner in learners])
    ends, values = (
        np.linspace(0, rounds, TURNS * game.agents + 1).round().astype(np.int64),
        [strategy.value(game)],
    )
    with progress("Learning", rounds) as advance:
        for turn, length in enumerate(np.diff(ends)):
            agent, share = turn % game.agents, turn // game.agents / TURNS
            probes = learners[agent].probes(share)
            counts, rewards = _play_turn(game, strategy, agent, probes, length, source, rng)
            learners[agent].update(probes, counts, rewards, share)
            strategy = Strategy(state, [learner.measurements for learner in learners])
            values.append(strategy.value(game))
            advance(length)
    return Training(strategy, ends, np.array(values))


def _play_turn(
    game: TeamGame,
    strategy: Strategy,
    agent: int,
    probes: Measurements,
    length: int,
    source: Source,
    rng: np.random.Generator,
) -> tuple[Ints, Floats]:
    """The probing agent's counts and total rewards, by its own input, probe and outcome."""
    _, choices, dimension = probes.labels.shape
    rounds = rng.multinomial(length, game.prior.ravel().repeat(choices) / choices)
    played = np.flatnonzero(rounds)
    inputs = joint_inputs(game)[played // choices]
    settings = inputs.copy()
    settings[:, agent] = inputs[:, agent] * choices + played % choices
    measurements = list(strategy.measurements)
    measurements[agent] = Measurements(
        probes.bases.reshape(-1, dimension, dimension), probes.labels.reshape(-1, dimension)
    )
    counts = source(Strategy(strategy.state, measurements), settings, rounds[played])
    outcomes = np.indices(strategy.state.shape).reshape(game.agents, -1)
    actions = [own.labels[x][:, k] for own, x, k in zip(measurements, settings.T, outcomes, strict=True)]
    paid = game.reward[(*inputs.T[..., None], *actions)]
    cells = (settings[:, agent, None] * dimension + outcomes[agent]).ravel()
    seen, earned = (
        np.bincount(cells, amounts.ravel(), probes.labels.size).reshape(probes.labels.shape)
        for amounts in (counts, counts * paid)
    )
    return np.asarray(seen, np.int64), np.asarray(earned, float)
