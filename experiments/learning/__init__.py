"""`learn` and `race`: agents whose decisions are measured shots."""

from classical.learning.agent import Agent

from .racing import race
from .result import LearnResult
from .running import learn

__all__ = ["Agent", "LearnResult", "learn", "race"]
