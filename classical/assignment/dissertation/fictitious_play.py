"""Fictitious play on the utilities of Eq. 172–178, in polynomial time.

Beliefs about different agents are independent, so Eq. 176's expectation factorises. For a group of
agents, a *tally* holds for each k up to β and each target the chance that exactly k of them choose it
(`CHANCE`), and the expected sum of those agents' intentions in that event (`WORTH`).
"""

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel, step_kernel
from ..swarm import Swarm
from .intentions import as_columns, intentions, squared_distances

CHANCE, WORTH = 0, 1
FAINTEST_WISH = 1e-9
"""Where intentions underflow, a free target must still be worth more than a taken one."""


@step_kernel
def join(tally: Floats, belief: Floats, intention: Floats, out: Floats) -> None:
    """The tally with one more agent. `out` may be `tally`."""
    for count in range(tally.shape[1] - 1, -1, -1):
        for target in range(len(belief)):
            out[WORTH, count, target] = tally[WORTH, count, target] * (1 - belief[target])
            out[CHANCE, count, target] = tally[CHANCE, count, target] * (1 - belief[target])
        for target in range(len(belief) if count else 0):
            chance, worth = tally[CHANCE, count - 1, target], tally[WORTH, count - 1, target]
            out[WORTH, count, target] += belief[target] * (worth + chance * intention[target])
            out[CHANCE, count, target] += belief[target] * chance


@step_kernel
def expected_utilities(earlier: Floats, later: Floats, intention: Floats, out: Floats) -> None:
    """Eq. 175–176: the worth of the teams that the agent completes, less that of those it overfills."""
    beta = earlier.shape[1] - 1
    out[:] = 0.0
    for others in range(beta - 1, beta + 1):
        own, sign = (1.0, 1.0) if others < beta else (0.0, -1.0)
        for before in range(others + 1):
            after = others - before
            for target in range(len(out)):
                first, second = earlier[CHANCE, before, target], later[CHANCE, after, target]
                worth = earlier[WORTH, before, target] * second + first * later[WORTH, after, target]
                out[target] += sign * (worth + own * first * second * intention[target])


@step_kernel
def _best_reply(utilities: Floats, distances: Floats) -> int:
    """A tie goes to the nearest target."""
    best = 0
    for target in range(1, len(utilities)):
        if utilities[target] > utilities[best] or (
            utilities[target] == utilities[best] and distances[target] < distances[best]
        ):
            best = target
    return best


@kernel
def _play(
    positions: Floats, columns: Floats, temperature: float, beta: int, beliefs: Floats, weight: float
) -> Ints:
    """One round in each run. Agents take turns: moving at once, two on one point could collide for good."""
    runs, agents, targets = beliefs.shape
    choices = np.empty((runs, agents), np.int64)
    wishes, utilities, distances = np.empty((agents, targets)), np.empty(targets), np.empty(targets)
    later, earlier = np.zeros((agents + 1, 2, beta + 1, targets)), np.empty((2, beta + 1, targets))
    later[agents, CHANCE, 0] = 1.0
    for run in range(runs):
        for agent in range(agents - 1, -1, -1):
            intentions(positions[run, agent], columns, temperature, wishes[agent])
            for target in range(targets):
                wishes[agent, target] += FAINTEST_WISH
            join(later[agent + 1], beliefs[run, agent], wishes[agent], later[agent])
        earlier[:] = 0.0
        earlier[CHANCE, 0] = 1.0
        for agent in range(agents):
            expected_utilities(earlier, later[agent + 1], wishes[agent], utilities)
            squared_distances(positions[run, agent], columns, distances)
            choices[run, agent] = _best_reply(utilities, distances)
            for target in range(targets):
                beliefs[run, agent, target] *= 1 - weight
            beliefs[run, agent, choices[run, agent]] += weight
            join(earlier, beliefs[run, agent], wishes[agent], earlier)
    return choices


class FictitiousPlay:
    """Each agent best-replies to the frequencies of the others' past choices, from one uniform round."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm = swarm
        self._columns = as_columns(swarm.targets)
        self._beliefs = np.full((runs, len(swarm.agents), len(swarm.targets)), 1 / len(swarm.targets))
        self._rounds = 1

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        swarm = self._swarm
        self._rounds += 1
        temperature = swarm.temperature(remaining)
        choices = _play(positions, self._columns, temperature, swarm.beta, self._beliefs, 1 / self._rounds)
        return swarm.targets[choices]
