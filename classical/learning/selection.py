"""Choosing an action with one draw from a pool of Grover selections.

By symmetry, a selection depends only on how many actions are valid, how many of those are marked, and how
hard they are amplified. Those three make a pool key. A draw is a rank: the marked actions come first.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from ..checks import Bools, Floats
from ..compiled import step_kernel
from ..grover import Choice, Schedule, exact_schedule
from ..pool import EMPTY, Draws, Outcomes, round_at_random, take
from ..tasks.spaces import MAX_ACTIONS

PROBABILITIES = np.array([0, 1 / 4, 1 / 2, 3 / 4, 7 / 8, 15 / 16, 31 / 32, 127 / 128, 511 / 512, 1])
"""The first levels: total probabilities of the marked actions. Later levels count iterations at φ = π."""
CERTAIN = len(PROBABILITIES) - 1
LEVELS = len(PROBABILITIES) + 1 + math.ceil(math.pi / 4 * math.sqrt(MAX_ACTIONS))


class Marking(NamedTuple):
    """The first `marked` of the valid actions whose value reaches `threshold` are marked."""

    threshold: float
    best: int
    marked: int
    valid: int


@step_kernel
def best_action(values: Floats, allowed: Bools) -> int:
    """The first of the allowed actions with the highest value."""
    best = -1
    for action in range(len(values)):
        if allowed[action] and (best < 0 or values[action] > values[best]):
            best = action
    return best


@step_kernel
def mark_best(values: Floats, allowed: Bools, tie: float) -> Marking:
    """Mark every allowed action within `tie` of the best."""
    best = best_action(values, allowed)
    threshold, marked, valid = values[best] - tie, 0, 0
    for action in range(len(values)):
        valid += allowed[action]
        marked += allowed[action] and values[action] >= threshold
    return Marking(threshold, best, marked, valid)


@step_kernel
def only_first(marking: Marking) -> Marking:
    """The same marking, with ties broken in favour of the first action."""
    return Marking(marking.threshold, marking.best, 1, marking.valid)


@step_kernel
def probability_level(marking: Marking, probability: float, uniform: float) -> int:
    """One of the two levels around `probability`, so that the mean probability is exact."""
    if marking.marked == marking.valid:
        return CERTAIN
    below = CERTAIN - 1
    while below > 0 and PROBABILITIES[below] > probability:
        below -= 1
    share = (probability - PROBABILITIES[below]) / (PROBABILITIES[below + 1] - PROBABILITIES[below])
    return min(below + round_at_random(share, uniform), CERTAIN)


@step_kernel
def iteration_level(iterations: float, uniform: float) -> int:
    """One of the two levels at φ = π around a fractional number of `iterations`, with that as the mean."""
    return len(PROBABILITIES) + round_at_random(iterations, uniform)


@step_kernel
def ranked_action(values: Floats, allowed: Bools, marking: Marking, rank: int) -> int:
    """The action of this rank, where the marked actions come first."""
    next_marked, next_unmarked = 0, marking.marked
    for action in range(len(values)):
        if allowed[action]:
            is_marked = values[action] >= marking.threshold and next_marked < marking.marked
            if rank == (next_marked if is_marked else next_unmarked):
                return action
            next_marked += is_marked
            next_unmarked += not is_marked
    return marking.best


@step_kernel
def selection_key(valid: int, marked: int, level: int) -> int:
    """The pool's key. The pairs 1 ≤ marked ≤ valid are numbered row by row, as in a triangular matrix."""
    return (valid * (valid - 1) // 2 + marked - 1) * LEVELS + level


@step_kernel
def draw_rank(draws: Draws, valid: int, marked: int, probability: float, uniform: float) -> int:
    """Use one draw, which is below `marked` with this `probability`. If its key is empty, return ~key."""
    level = probability_level(Marking(0.0, 0, marked, valid), min(max(probability, 0.0), 1.0), uniform)
    key = selection_key(valid, marked, level)
    rank = take(draws, key)
    return ~key if rank == EMPTY else rank


@step_kernel
def draw_action(draws: Draws, values: Floats, allowed: Bools, marking: Marking, level: int) -> int:
    """Use one draw. If its key is empty, change nothing and return ~key, which is negative."""
    key = selection_key(marking.valid, marking.marked, level)
    rank = take(draws, key)
    return ~key if rank == EMPTY else ranked_action(values, allowed, marking, rank)


class Selections:
    """What each key means for a task with this many actions, and its closed form."""

    def __init__(self, actions: int) -> None:
        self.keys = actions * (actions + 1) // 2 * LEVELS
        self.usual_keys = [selection_key(actions, 1, level) for level in range(CERTAIN + 1) if actions > 1]
        """Those for one marked action among all, at each probability."""

    @staticmethod
    @functools.lru_cache(maxsize=4096)
    def describe(key: int) -> tuple[Choice, Schedule]:
        """The valid and marked ranks of a key, and how they are amplified. It inverts `selection_key`."""
        shape, level = divmod(key, LEVELS)
        valid = (1 + math.isqrt(1 + 8 * shape)) // 2
        choice = Choice.of(valid, range(shape - valid * (valid - 1) // 2 + 1))
        if level <= CERTAIN:
            return choice, exact_schedule(choice.share, PROBABILITIES[level])
        return choice, Schedule(level - len(PROBABILITIES), math.pi, math.pi)

    def exact(self, key: int, draws: int, rng: np.random.Generator) -> Outcomes:
        """Ranks of shape (draws,), drawn from the key's closed form with no circuit."""
        choice, schedule = self.describe(key)
        return rng.choice(choice.actions, draws, p=choice.probabilities(schedule)).astype(np.int16)
