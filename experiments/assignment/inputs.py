"""Points and probabilities, as arrays or as files."""

import os
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from classical.assignment.dissertation.choice import checked_acceptance
from classical.assignment.swarm import MAX_AGENTS, MAX_TARGETS, checked_points
from classical.checks import Floats
from classical.files.matrices import described_matrix
from classical.files.points import Points, planar_points, read_layout
from classical.storage import PathLike
from classical.wording import counted

ArrayOrFile: TypeAlias = ArrayLike | PathLike


class Labels(NamedTuple):
    """What the user's files call the agents, the targets and the coordinates. Empty where they do not say."""

    agents: Sequence[str] = ()
    targets: Sequence[str] = ()
    axes: Sequence[str] = ()


class Layout(NamedTuple):
    """Starts and targets, with one point a row."""

    agents: Floats
    targets: Floats
    read: Sequence[str] = ()
    """A line for each file, on what was read from it."""
    labels: Labels = Labels()


def load_layout(agents: ArrayOrFile, targets: ArrayOrFile, *, allow_degrees: bool = True) -> Layout:
    """From arrays or point files. The columns of two files are matched by name."""
    agent_file = target_file = None
    if isinstance(agents, str | os.PathLike) and isinstance(targets, str | os.PathLike):
        agent_file, target_file = read_layout(agents, targets, allow_degrees=allow_degrees)
    starts, agents_read = _points("agent", agents, agent_file, MAX_AGENTS)
    ends, targets_read = _points("target", targets, target_file, MAX_TARGETS)
    named = starts if starts.axes else ends
    axes = [f"{axis} ({named.unit})" if named.unit else axis for axis in named.axes]
    return Layout(
        starts.values, ends.values, agents_read + targets_read, Labels(starts.names, ends.names, axes)
    )


def _points(noun: str, source: ArrayOrFile, points: Points | None, limit: int) -> tuple[Points, list[str]]:
    if not isinstance(source, str | os.PathLike):
        return Points(checked_points(f"{noun}s", source, limit), "an array"), []
    points = points or planar_points(source)
    values = checked_points(str(source), points.values, limit)
    return points._replace(values=values), [f"{source}: {counted(len(values), noun)} from {points.origin}"]


def load_acceptance(source: ArrayOrFile) -> tuple[Floats, list[str]]:
    """The matrix, and what was read if it is a file."""
    if not isinstance(source, str | os.PathLike):
        return checked_acceptance(source), []
    values, origin = described_matrix(source)
    size = len(checked_acceptance(values, str(source)))
    return values, [f"{source}: {size} agents × {size} targets from {origin}"]
