"""The command `team`: agents with private inputs and no channel, with and without entanglement."""

from classical.teams.game import TeamGame

__all__ = ["TeamGame"]
