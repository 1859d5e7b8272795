"""Two team games with fixed measurements of a Bell pair. `classical.teams` solves any other."""

import math
from dataclasses import dataclass

import numpy as np

from ..checks import Floats
from ..teams.examples import different_targets
from ..teams.game import TeamGame
from ..teams.measurements import Measurements
from ..teams.strategy import Strategy, joint_inputs, maximally_entangled


@dataclass(frozen=True)
class CoordinationGame:
    """Two players each get a private input, uniformly at random, and each answer 0 or 1."""

    team: TeamGame
    rule: str
    angles: tuple[tuple[float, ...], tuple[float, ...]]
    """For each player and input, the RY angle that is applied before measuring."""

    @property
    def name(self) -> str:
        """The title of a report."""
        return self.team.name

    @property
    def input_angles(self) -> Floats:
        """Both players' angles for each pair of inputs."""
        return np.array([(self.angles[0][x], self.angles[1][y]) for x, y in joint_inputs(self.team)])

    def probabilities(self) -> Floats:
        """For each pair of inputs, the probability of the answers 00, 01, 10 and 11."""
        measurements = []
        for own in self.angles:
            cos, sin = np.cos(np.array(own) / 2), np.sin(np.array(own) / 2)
            bases = np.array([[cos, sin], [-sin, cos]], complex).transpose(2, 0, 1)
            measurements.append(Measurements(bases, np.tile([0, 1], (len(own), 1))))
        return Strategy(maximally_entangled(2, 2), measurements).probabilities(self.team).reshape(-1, 4)


_CORNERS = tuple(2 * math.pi * corner / 3 for corner in range(3))
_MOVES = {corner: [(corner - 1) % 3, (corner + 1) % 3] for corner in range(3)}
COORDINATION_GAMES = {
    "different-targets": CoordinationGame(
        different_targets(),
        "Each player sees a private bit and picks one of two targets. They win with different targets, "
        "unless both bits are 1: then they need the same one.",
        ((0, math.pi / 2), (5 * math.pi / 4, 3 * math.pi / 4)),
    ),
    "rendezvous": CoordinationGame(
        TeamGame(
            None,
            lambda _, ends: ends[0] == ends[1],
            inputs=[3, 3],
            actions=[_MOVES, _MOVES],
            name="Rendezvous on a triangle",
        ),
        "Each player starts at a random corner and must move one step, to the previous corner or the next. "
        "They win if they arrive at the same corner.",
        (_CORNERS, _CORNERS),
    ),
}
