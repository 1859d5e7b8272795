"""Quantum games in closed form: the EWL protocol, its equilibria, and games without communication."""

from .coordination import COORDINATION_GAMES, CoordinationGame
from .decision import decision_state
from .equilibria.responses import STRATEGY_SETS, Response, best_responses
from .equilibria.search import Equilibrium, Search, find_equilibria
from .equilibria.thresholds import Regime, equilibrium_intervals, named_regimes
from .ewl import final_state, outcome_probabilities
from .notation import StrategyLike, as_angle, as_mixture, as_profile
from .payoffs import BUILT_IN_GAMES, MAX_PLAYERS, Game, GameLike, as_game
from .strategies import Mixture, Profile, Strategy

__all__ = [
    "BUILT_IN_GAMES",
    "COORDINATION_GAMES",
    "MAX_PLAYERS",
    "STRATEGY_SETS",
    "CoordinationGame",
    "Equilibrium",
    "Game",
    "GameLike",
    "Mixture",
    "Profile",
    "Regime",
    "Response",
    "Search",
    "Strategy",
    "StrategyLike",
    "as_angle",
    "as_game",
    "as_mixture",
    "as_profile",
    "best_responses",
    "decision_state",
    "equilibrium_intervals",
    "final_state",
    "find_equilibria",
    "named_regimes",
    "outcome_probabilities",
]
