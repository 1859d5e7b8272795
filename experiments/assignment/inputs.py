"""Points and probabilities, as arrays or as files."""

import os
from typing import TypeAlias

from numpy.typing import ArrayLike

from classical import files
from classical.assignment.choice import checked_acceptance
from classical.assignment.swarm import MAX_AGENTS, MAX_TARGETS, checked_points
from classical.checks import Floats
from classical.storage import PathLike

ArrayOrFile: TypeAlias = ArrayLike | PathLike


def load_layout(agents: ArrayOrFile, targets: ArrayOrFile) -> tuple[Floats, Floats]:
    return _points("agents", agents, MAX_AGENTS, targets), _points("targets", targets, MAX_TARGETS, agents)


def _points(name: str, source: ArrayOrFile, limit: int, other: ArrayOrFile) -> Floats:
    if isinstance(source, str | os.PathLike):
        partner = other if isinstance(other, str | os.PathLike) else None
        return checked_points(str(source), files.read_points(source, partner=partner), limit)
    return checked_points(name, source, limit)


def load_acceptance(source: ArrayOrFile) -> Floats:
    if isinstance(source, str | os.PathLike):
        return checked_acceptance(files.read_matrix(source), str(source))
    return checked_acceptance(source)
