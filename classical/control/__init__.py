"""Stochastic optimal control with a path-integral critic (the dissertation's §3). All of it is classical.

Training and simulating need PyTorch. The module `linear`, and loading and running a policy, do not.
"""

from . import examples, linear
from .core.feedback import Feedback
from .core.simulation import Controller, Paths, simulate
from .policy import Policy
from .problem import Problem
from .reference.grid import solve_on_grid
from .reference.lqr import lqr
from .solving import solve

__all__ = [
    "Controller", "Feedback", "Paths", "Policy", "Problem",
    "examples", "linear", "lqr", "simulate", "solve", "solve_on_grid",
]  # fmt: skip
