"""Quantum games in closed form (Rajagopal, §4.1).

`ewl`, `strategies`, `payoffs` and `decision` are the paper's. `equilibria` and `referee` are ours.
"""

from .equilibria.mixed import mixed_equilibria as mixed_equilibria
from .equilibria.responses import best_responses as best_responses
from .equilibria.search import find_equilibria as find_equilibria
from .equilibria.thresholds import equilibrium_intervals as equilibrium_intervals
from .equilibria.thresholds import named_regimes as named_regimes
from .ewl import outcome_probabilities as outcome_probabilities
from .inputs import GameLike as GameLike
from .inputs import as_game as as_game
from .notation import StrategyLike as StrategyLike
from .notation import as_angle as as_angle
from .notation import as_mixture as as_mixture
from .notation import as_profile as as_profile
from .notation import as_strategies as as_strategies
from .payoffs import Game as Game
from .referee import Referee as Referee
from .strategies import Mixture as Mixture
from .strategies import Profile as Profile
from .strategies import Strategy as Strategy
