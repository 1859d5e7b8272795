"""Stochastic optimal control with a path-integral critic (the dissertation's §3). All of it is classical.

Training and simulating need PyTorch. The module `linear`, and loading and running a policy, do not.
"""

from . import examples, linear
from .grid import solve_on_grid
from .policy import Feedback, Policy
from .problem import Problem
from .regulator import lqr
from .simulation import Paths, simulate
from .solving import solve

__all__ = [
    "Feedback",
    "Paths",
    "Policy",
    "Problem",
    "examples",
    "linear",
    "lqr",
    "simulate",
    "solve",
    "solve_on_grid",
]
