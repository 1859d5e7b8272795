"""What recomputing one table or figure needs, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from classical import plotting

from .findings import NOT_JUDGED, NOT_REPRODUCED, REPRODUCED, UNDECIDED, Finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from qiskit import QuantumCircuit

    from qcircuits.running import Backend

Answer = TypeVar("Answer")
CORRECTED, PARTLY, SKIPPED = "reproduced once corrected", "partly reproduced", "skipped"
VERDICTS = (REPRODUCED, CORRECTED, PARTLY, NOT_REPRODUCED, UNDECIDED, SKIPPED)


@dataclass(frozen=True)
class Setup:
    """The options of one `reproduce`, and a cache of the experiments that it has run."""

    quick: bool
    backend: "Backend"
    seed: int
    _cache: dict[Any, Any] = field(default_factory=dict)

    def size(self, full: int, quick: int) -> int:
        """A number of runs or shots: `quick` in a quick reproduction, and otherwise `full`."""
        return quick if self.quick else full

    def seed_for(self, *names: object) -> int:
        """A seed that depends on the names alone, so a figure is the same by itself as among the others."""
        return int(np.random.default_rng([self.seed, *repr(names).encode()]).integers(2**31))

    def cached(self, experiment: Callable[..., Answer], *arguments: Any) -> Answer:
        """`experiment(self, *arguments)`, shared by the tables and figures that show it."""
        key = (experiment, *arguments)
        if key not in self._cache:
            self._cache[key] = experiment(self, *arguments)
        answer: Answer = self._cache[key]
        return answer


class Drawing(NamedTuple):
    """A figure that is made only when it is wanted, and what to look at in it."""

    make: Callable[[], "Figure"]
    caption: str


def drawing(draw: Callable[[Any], None], caption: str, *grid: int, **options: Any) -> Drawing:
    """A figure for which `draw` gets the axes of `plotting.figure`."""

    def make() -> "Figure":
        with plotting.figure(*grid, **options) as (canvas, axes):
            draw(axes)
        return canvas

    return Drawing(make, caption)


@dataclass(frozen=True)
class Exhibit:
    """One table or figure. With no findings it was skipped, and `method` says why."""

    method: str
    findings: Sequence[Finding] = ()
    drawings: Sequence[Drawing] = ()
    circuit: "Callable[[], QuantumCircuit | None] | None" = None

    @property
    def judged(self) -> list[Finding]:
        """The findings that count for the verdict: those that are tested, in their corrected form."""
        return [each for each in self.findings if each.verdict != NOT_JUDGED and not each.as_printed]

    @property
    def verdict(self) -> str:
        """One of `VERDICTS`, by the rules in docs/reproduce.md."""
        verdicts = {finding.verdict for finding in self.judged}
        if not verdicts:
            return SKIPPED
        if REPRODUCED not in verdicts:
            return NOT_REPRODUCED if NOT_REPRODUCED in verdicts else UNDECIDED
        if len(verdicts) > 1:
            return PARTLY
        return CORRECTED if any(finding.reproduced is False for finding in self.findings) else REPRODUCED
