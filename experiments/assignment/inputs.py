"""Points and probabilities, as arrays or as files."""

import os
from typing import TypeAlias

from numpy.typing import ArrayLike

from classical import files
from classical.assignment.choice import checked_acceptance
from classical.assignment.swarm import checked_points
from classical.checks import Floats
from classical.storage import PathLike

ArrayOrFile: TypeAlias = ArrayLike | PathLike


def load_points(name: str, source: ArrayOrFile, limit: int) -> Floats:
    if isinstance(source, str | os.PathLike):
        return checked_points(str(source), files.read_points(source), limit)
    return checked_points(name, source, limit)


def load_acceptance(source: ArrayOrFile) -> Floats:
    if isinstance(source, str | os.PathLike):
        return checked_acceptance(files.read_matrix(source), str(source))
    return checked_acceptance(source)
