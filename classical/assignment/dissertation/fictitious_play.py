"""Fictitious play on the utilities of Rajagopal, Eq. 172–178, in polynomial time.

Beliefs about different agents are independent, so Eq. 176's expectation factorises. For a group of
agents, a *tally* holds for each k up to β and each target the chance that exactly k of them choose it
(`PROBABILITY`), and the expected sum of those agents' intentions in that event (`VALUE`).
"""

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel, step_kernel
from ..distances import as_columns, squared_distances
from ..swarm import Swarm
from .intentions import compute_intentions

PROBABILITY, VALUE = 0, 1
MIN_INTENTION = 1e-9
"""Where intentions underflow, a free target must still be worth more than a taken one."""


@step_kernel
def add_agent(tally: Floats, belief: Floats, intention: Floats, out: Floats) -> None:
    """The tally, of shape (2, β + 1, targets), with one more agent. `out` may be `tally`."""
    for count in range(tally.shape[1] - 1, -1, -1):
        for target in range(len(belief)):
            out[VALUE, count, target] = tally[VALUE, count, target] * (1 - belief[target])
            out[PROBABILITY, count, target] = tally[PROBABILITY, count, target] * (1 - belief[target])
        if count == 0:
            break
        for target in range(len(belief)):
            chance, value = tally[PROBABILITY, count - 1, target], tally[VALUE, count - 1, target]
            out[VALUE, count, target] += belief[target] * (value + chance * intention[target])
            out[PROBABILITY, count, target] += belief[target] * chance


@step_kernel
def expected_utilities(earlier: Floats, later: Floats, intention: Floats, out: Floats) -> None:
    """Eq. 175–176: the expected marginal utility U_k of each target, written into `out`.

    It is the value of the teams that the agent completes, less that of those it overfills. `earlier` and
    `later` are the tallies of the agents before and after it.
    """
    beta = earlier.shape[1] - 1
    out[:] = 0.0
    for others in range(beta - 1, beta + 1):
        own, sign = (1.0, 1.0) if others < beta else (0.0, -1.0)
        for before in range(others + 1):
            after = others - before
            for target in range(len(out)):
                first, second = earlier[PROBABILITY, before, target], later[PROBABILITY, after, target]
                value = earlier[VALUE, before, target] * second + first * later[VALUE, after, target]
                out[target] += sign * (value + own * first * second * intention[target])


@step_kernel
def _best_response(utilities: Floats, distances: Floats) -> int:
    """A tie goes to the nearest target."""
    best = 0
    for target in range(1, len(utilities)):
        if utilities[target] > utilities[best] or (
            utilities[target] == utilities[best] and distances[target] < distances[best]
        ):
            best = target
    return best


@kernel
def _round(
    positions: Floats, columns: Floats, temperature: float, beta: int, beliefs: Floats, weight: float
) -> Ints:
    """One round in each run. Agents take turns: moving at once, two on one point could collide for good."""
    runs, agents, targets = beliefs.shape
    choices = np.empty((runs, agents), np.int64)
    intentions, utilities, distances = np.empty((agents, targets)), np.empty(targets), np.empty(targets)
    later, earlier = np.zeros((agents + 1, 2, beta + 1, targets)), np.empty((2, beta + 1, targets))
    later[agents, PROBABILITY, 0] = 1.0
    for run in range(runs):
        for agent in range(agents - 1, -1, -1):
            compute_intentions(positions[run, agent], columns, temperature, intentions[agent])
            for target in range(targets):
                intentions[agent, target] += MIN_INTENTION
            add_agent(later[agent + 1], beliefs[run, agent], intentions[agent], later[agent])
        earlier[:] = 0.0
        earlier[PROBABILITY, 0] = 1.0
        for agent in range(agents):
            expected_utilities(earlier, later[agent + 1], intentions[agent], utilities)
            squared_distances(positions[run, agent], columns, distances)
            choices[run, agent] = _best_response(utilities, distances)
            for target in range(targets):
                beliefs[run, agent, target] *= 1 - weight
            beliefs[run, agent, choices[run, agent]] += weight
            add_agent(earlier, beliefs[run, agent], intentions[agent], earlier)
    return choices


class FictitiousPlay:
    """Each agent best-replies to the frequencies of the others' past choices, from one uniform round."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._swarm = swarm
        self._columns = as_columns(swarm.targets)
        self._beliefs = np.full((runs, len(swarm.agents), len(swarm.targets)), 1 / len(swarm.targets))
        self._rounds = 1

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Play one round, and give each agent's chosen target (Eq. 177–178)."""
        swarm = self._swarm
        self._rounds += 1
        temperature = swarm.temperature(remaining)
        choices = _round(positions, self._columns, temperature, swarm.beta, self._beliefs, 1 / self._rounds)
        return swarm.targets[choices]
