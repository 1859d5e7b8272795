"""A run's assignment and paths as CSV, under the names in the user's files."""

from collections.abc import Sequence
from pathlib import Path

from classical.assignment.matching import FREE
from classical.assignment.simulation import Runs
from classical.assignment.swarm import Swarm
from classical.files.writing import write_csv

from .inputs import Labels


def write_assignment(path: Path, swarm: Swarm, runs: Runs, labels: Labels) -> None:
    """A row for each agent: its target in the first run, and its miss. Both are empty for a spare agent."""
    agents, targets = _names(labels.agents, len(swarm.agents)), _names(labels.targets, len(swarm.targets))
    rows = (
        (agent, None, None) if target == FREE else (agent, targets[target], miss)
        for agent, target, miss in zip(agents, runs.assignments[0], runs.misses[0], strict=True)
    )
    write_csv(path, ("agent", "target", "miss"), rows)


def write_paths(path: Path, runs: Runs, labels: Labels) -> None:
    """A row for each agent and time of the first run, with its position."""
    _, agents, dimensions = runs.paths.shape
    times = [float(f"{time:.15g}") for time in runs.times]
    rows = (
        (name, time, *point)
        for agent, name in enumerate(_names(labels.agents, agents))
        for time, point in zip(times, runs.paths[:, agent].tolist(), strict=True)
    )
    write_csv(path, ("agent", "time", *(labels.axes or "xyz"[:dimensions])), rows)


def _names(given: Sequence[str], count: int) -> list[str | int]:
    """A point without a name has its number, from 0."""
    return [name or number for number, name in enumerate(given or [""] * count)]
