"""Nonlocal games, our own addition: without communication, a Bell pair beats every classical plan."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..checks import Bools, Floats


class ClassicalPlan(NamedTuple):
    """Each player's action for each private input, and the share of rounds that this wins."""

    actions: tuple[tuple[int, ...], tuple[int, ...]]
    value: Fraction


@dataclass(frozen=True)
class CoordinationGame:
    """Two players each get a private input, uniformly at random, and each answer 0 or 1."""

    name: str
    rule: str
    angles: tuple[tuple[float, ...], tuple[float, ...]]
    """For each player and input, the RY angle that is applied before measuring."""
    is_won: Callable[[int, int, int, int], bool]
    """Of both inputs, then both actions."""

    @property
    def inputs(self) -> list[tuple[int, int]]:
        """Every pair of private inputs (x, y)."""
        return list(itertools.product(range(len(self.angles[0])), range(len(self.angles[1]))))

    @property
    def input_angles(self) -> Floats:
        """Both players' angles for each pair of inputs."""
        return np.array([(self.angles[0][x], self.angles[1][y]) for x, y in self.inputs])

    @property
    def winning(self) -> Bools:
        """For each pair of inputs, which of the answers 00, 01, 10 and 11 win."""
        return np.array([[self.is_won(x, y, a, b) for a in (0, 1) for b in (0, 1)] for x, y in self.inputs])

    def probabilities(self) -> Floats:
        """For each pair of inputs, the probability of each answer, from (|00⟩ + |11⟩)/√2."""
        agree = np.cos(np.subtract(*self.input_angles.T) / 2) ** 2
        return np.stack([agree / 2, (1 - agree) / 2, (1 - agree) / 2, agree / 2], axis=1)

    def best_classical(self) -> ClassicalPlan:
        """By trying every deterministic plan. Shared randomness only averages them, so it does no better."""
        choices = [itertools.product((0, 1), repeat=len(angles)) for angles in self.angles]
        plans = (
            ClassicalPlan((first, second), Fraction(sum(self.plan_wins(first, second)), len(self.inputs)))
            for first, second in itertools.product(*choices)
        )
        return max(plans, key=lambda plan: plan.value)

    def plan_wins(self, first: tuple[int, ...], second: tuple[int, ...]) -> list[bool]:
        """Whether each pair of inputs is won, given each player's action for each input."""
        return [self.is_won(x, y, first[x], second[y]) for x, y in self.inputs]


def _meet(x: int, y: int, a: int, b: int) -> bool:
    return (x + 2 * a - 1) % 3 == (y + 2 * b - 1) % 3


_CORNERS = tuple(2 * math.pi * corner / 3 for corner in range(3))
COORDINATION_GAMES = {
    "different-targets": CoordinationGame(
        "Different targets",
        "Each player sees a private bit and picks one of two targets. They win with different targets, "
        "unless both bits are 1: then they need the same one.",
        ((0, math.pi / 2), (5 * math.pi / 4, 3 * math.pi / 4)),
        lambda x, y, a, b: (a == b) == (x == y == 1),
    ),
    "rendezvous": CoordinationGame(
        "Rendezvous on a triangle",
        "Each player starts at a random corner and must move one step, to the previous corner or the next. "
        "They win if they arrive at the same corner.",
        (_CORNERS, _CORNERS),
        _meet,
    ),
}
