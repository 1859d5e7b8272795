"""The choice rule of Rajagopal, Eq. 196–198 and Table 4.2, for any number of agents.

Agents go in order. Agent a scans the free targets by index and accepts target j with probability
`acceptance[a, j]`. The last free target is forced, so the matrix's last row and column have no effect.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Bools, Floats, Ints, finite_array
from ...errors import InputError

MAX_CHOICE_AGENTS = 200


def checked_acceptance(probabilities: ArrayLike, name: str = "probabilities") -> Floats:
    """Users' probabilities as an array of shape (agents, agents). Errors call them `name`."""
    matrix = finite_array(name, probabilities, ndim=2)
    rows, columns = matrix.shape
    if rows != columns or not 2 <= rows <= MAX_CHOICE_AGENTS:
        raise InputError(
            f"{name} must be square, with a row for each of 2 to {MAX_CHOICE_AGENTS} agents and a column "
            f"for each target, but it is {rows} × {columns}."
        )
    out_of_range = np.argwhere((matrix < 0) | (matrix > 1))
    if len(out_of_range):
        agent, target = out_of_range[0]
        raise InputError(
            f"{name} has {matrix[agent, target]:g} for agent {agent} and target {target}. "
            "Each entry must be a probability from 0 to 1."
        )
    return matrix


@functools.cache
def permutations(agents: int) -> Ints:
    """Every assignment, in dictionary order. Shape (agents!, agents)."""
    table = np.array(list(itertools.permutations(range(agents))), np.int64)
    table.flags.writeable = False
    return table


def assignment_probabilities(acceptance: Floats, assignments: Ints) -> Floats:
    """The product of Eq. 196–198, for each row of `assignments`, of shape (assignments, agents).

    >>> assignment_probabilities(np.array([[0.3, 0.7], [0.7, 0.3]]), permutations(2)).tolist()
    [0.3, 0.7]
    """
    probabilities = np.ones(len(assignments))
    for agent, row in enumerate(acceptance):
        chosen, left = assignments[:, agent], assignments[:, agent + 1 :]
        passed = left < chosen[:, None]
        probabilities *= np.where(passed, 1 - row[left], 1).prod(axis=1)
        probabilities *= np.where(passed.all(axis=1), 1, row[chosen])
    return probabilities


def follow_coins(agents: int, shots: int, coins: Callable[[int], Bools]) -> Ints:
    """Assignments of shape (shots, agents). `coins(agent)[j, shot]` says whether it accepts target j."""
    assignments = np.empty((shots, agents), np.int64)
    free = np.ones((shots, agents), bool)
    every_shot = np.arange(shots)
    for agent in range(agents - 1):
        accepted = free.copy()
        accepted[:, :-1] &= coins(agent).T
        # The last free target is always accepted.
        accepted[every_shot, agents - 1 - free[:, ::-1].argmax(axis=1)] = True
        assignments[:, agent] = accepted.argmax(axis=1)
        free[every_shot, assignments[:, agent]] = False
    assignments[:, -1] = free.argmax(axis=1)
    return assignments


def draw_assignments(acceptance: Floats, shots: int, rng: np.random.Generator) -> Ints:
    """Shape (shots, agents): assignments drawn by the rule with classical coins."""
    agents = len(acceptance)
    return follow_coins(
        agents, shots, lambda agent: rng.random((agents - 1, shots)) < acceptance[agent, :-1, None]
    )
