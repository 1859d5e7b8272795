"""Runs suites and presents their measurements."""

import importlib
import os
import pkgutil
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from classical import plotting
from classical.checks import one_of
from classical.progress import progress

from ..runs import Result, Table
from . import suites as suite_modules
from .measuring import Measurement

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BenchmarkResult(Result):
    measurements: Mapping[str, Sequence[Measurement]]

    @property
    def title(self) -> str:
        return (
            "Benchmarks (quick sizes, to which the targets do not apply)"
            if self.settings["quick"]
            else "Benchmarks"
        )

    @property
    def origin(self) -> str:
        return f"Measured side by side on {self.settings['machine']}. Circuits ran on classical simulators."

    def data(self) -> dict[str, Any]:
        return {
            "suites": {
                suite: [{**row._asdict(), "met": row.met} for row in rows]
                for suite, rows in self.measurements.items()
            }
        }

    def tables(self) -> list[Table]:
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
        with plotting.figure() as (canvas, axes):
            axes.barh(list(self.measurements), met, color=plotting.GREEN, label="met")
            axes.barh(list(self.measurements), missed, left=met, color=plotting.RED, label="missed")
            axes.set_xlabel("targets")
            axes.invert_yaxis()
            axes.legend()
        return canvas


def suite_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(suite_modules.__path__) if module.name[0] != "_"]


def run_benchmarks(suites: Sequence[str] | None = None, *, quick: bool = False) -> BenchmarkResult:
    """Run the named suites, or all of them."""
    names = [one_of("suite", name, suite_names()) for name in suites or suite_names()]
    measurements = {}
    with progress("Benchmarks", len(names)) as advance:
        for name in names:
            measurements[name] = list(
                importlib.import_module(f"{suite_modules.__name__}.{name}").measure(quick)
            )
            advance(1)
    machine = f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores"
    return BenchmarkResult(
        settings={"suites": names, "quick": quick, "machine": machine}, measurements=measurements
    )
