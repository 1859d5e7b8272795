"""Stochastic control problems, solved by the path-integral critic."""

from .result import ControlResult
from .running import control

__all__ = ["ControlResult", "control"]
