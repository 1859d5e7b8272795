"""Quantum games. `game` is the command's call, and hands each of its modes to one of the others."""

from .command import game
from .coordination import CoordinationResult, play_coordination
from .decision import DecisionResult, decide
from .equilibria import EquilibriaResult, search_equilibria
from .landscape import LandscapeResult, payoff_landscape
from .play import PlayResult, play_game
from .sweep import GammaSweepResult, sweep_gamma

__all__ = [
    "CoordinationResult",
    "DecisionResult",
    "EquilibriaResult",
    "GammaSweepResult",
    "LandscapeResult",
    "PlayResult",
    "decide",
    "game",
    "payoff_landscape",
    "play_coordination",
    "play_game",
    "search_equilibria",
    "sweep_gamma",
]
