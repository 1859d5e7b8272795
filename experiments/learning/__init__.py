"""The command `learn`: agents whose decisions are measured shots."""

from classical.learning.agent import Agent

__all__ = ["Agent"]
