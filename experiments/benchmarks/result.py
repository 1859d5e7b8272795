"""The result of `bench`: each suite's figures beside their targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from classical import plotting

from ..runs import Captioned, Result, Section, Table
from . import wording
from .measurement import Measurement

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BenchmarkResult(Result):
    """The measurements of each suite that ran."""

    measurements: Mapping[str, Sequence[Measurement]]

    @property
    def title(self) -> str:
        """Says whether the sizes were the quick ones."""
        if self.settings["quick"]:
            return "Benchmarks (quick sizes, to which the targets do not apply)"
        return "Benchmarks"

    @property
    def origin(self) -> str:
        """The machine."""
        return f"Measured side by side on {self.settings['machine']}. Circuits ran on classical simulators."

    def data(self) -> dict[str, Any]:
        """Each suite's measurements, and whether each met its target."""
        return {
            "suites": {
                suite: [{**row._asdict(), "met": row.met} for row in rows]
                for suite, rows in self.measurements.items()
            }
        }

    def introduction(self) -> list[str]:
        """How many targets were met, and in which suites the others are."""
        return [wording.QUESTION, wording.finding(self.measurements, is_quick=self.settings["quick"])]

    def terms(self) -> dict[str, str]:
        """What each suite measures, and the columns."""
        return {
            name: wording.SUITES[name] for name in self.measurements if name in wording.SUITES
        } | wording.TERMS

    def sections(self) -> list[Section]:
        """The count of targets met and missed."""
        return [Section("Targets", [Captioned(self.plot(), wording.CAPTION)])]

    def tables(self) -> list[Table]:
        """One table for each suite."""
        return [
            Table(
                [(row.name, row.with_unit(row.value), row.target, row.met, row.detail) for row in rows],
                ("Figure", "Measured", "Target", "Met", "Detail"),
                suite,
            )
            for suite, rows in self.measurements.items()
        ]

    def plot(self) -> "Figure":
        """How many targets each suite met and missed."""
        met, missed = (
            [sum(row.met is verdict for row in rows) for rows in self.measurements.values()]
            for verdict in (True, False)
        )
        rows = range(len(met))
        with plotting.figure(size=(7, 1.4 + 0.3 * len(rows))) as (canvas, axes):
            axes.barh(rows, met, color=plotting.GREEN, label="met")
            axes.barh(rows, missed, left=met, color=plotting.RED, label="missed")
            axes.set_yticks(rows, list(self.measurements))
            axes.set_xlabel("targets")
            axes.locator_params(axis="x", integer=True)
            axes.invert_yaxis()
            canvas.legend(loc="outside upper right", ncols=2)
        return canvas
