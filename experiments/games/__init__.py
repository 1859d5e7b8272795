"""Quantum games (Rajagopal, §4.1). `game` hands each mode of the command to one of the others."""

from .command import game as game
from .coordination import play_coordination as play_coordination
from .decision import decide as decide
from .equilibria import enumerate_equilibria as enumerate_equilibria
from .equilibria import search_equilibria as search_equilibria
from .landscape import payoff_landscape as payoff_landscape
from .play import play_game as play_game
from .sweep import sweep_gamma as sweep_gamma
