"""The command `control`: stochastic control problems, solved by the path-integral critic."""

from classical.control import Problem

__all__ = ["Problem"]
