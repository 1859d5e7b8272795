"""What a sweep returns, prints and saves."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classical.files import write_csv

from ..runs import Result, Section, Table, provenance
from . import plots
from .options import Options, describe, text_of
from .outcomes import Cell, Outcome
from .plan import Plan, Task
from .summary import Summary, shown_metrics, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OWN_COLUMNS = ("seed", "status", "error")
LISTED_POINTS, REPORTED_POINTS = 24, 1000
LISTED_ERRORS = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SweepResult(Result):
    """`rows` are those of `results.csv`. `summaries` has each column's mean and interval at each point."""

    plan: Plan
    outcomes: Sequence[Outcome | None]
    """One for each of `plan.tasks`. None means not run, as in a dry run."""
    ran: int
    """How many tasks this call ran. The others had been saved before."""
    seconds: float

    @classmethod
    def of(
        cls, plan: Plan, outcomes: Mapping[str, Outcome], *, ran: int, seconds: float, read: Sequence[str]
    ) -> "SweepResult":
        return cls(
            settings=plan.file.model_dump() | {"files": sorted(plan.inputs.contents)},
            read=read,
            plan=plan,
            outcomes=[outcomes.get(task.key) for task in plan.tasks],
            ran=ran,
            seconds=seconds,
        )

    @cached_property
    def rows(self) -> list[dict[str, Cell]]:
        """A row for each task, in the grid's order, with None where a task gave no such value."""
        columns = dict.fromkeys(name for values in self._values for name in values)
        return [
            {
                **self._label(task),
                "status": "pending" if outcome is None else "ok" if outcome.error is None else "failed",
                **({"release": self._release_text(outcome)} if self._differing_packages else {}),
                **columns,
                **values,
                "error": outcome and outcome.error,
            }
            for task, outcome, values in zip(self.plan.tasks, self.outcomes, self._values, strict=True)
        ]

    @cached_property
    def summaries(self) -> list[dict[str, Summary]]:
        """One for each of `plan.points`."""
        seeds = len(self.plan.tasks) // len(self.plan.points)
        return [
            summarise(self._values[first : first + seeds]) for first in range(0, len(self._values), seeds)
        ]

    @property
    def unfinished(self) -> int:
        """How many tasks have no values yet."""
        return sum(outcome is None or outcome.values is None for outcome in self.outcomes)

    @cached_property
    def metrics(self) -> list[str]:
        """The columns that the report shows."""
        return shown_metrics(
            self.plan.command.declared.metrics, self.plan.file.metrics, self._numeric_columns
        )

    @property
    def failed(self) -> int:
        return sum(row["status"] == "failed" for row in self.rows)

    @cached_property
    def _values(self) -> list[dict[str, Cell]]:
        taken = {*self.plan.axes, *OWN_COLUMNS}
        return [
            {
                f"result.{name}" if name in taken else name: value
                for name, value in (outcome.values if outcome and outcome.values else {}).items()
                if not (name in taken and isinstance(value, str))
            }
            for outcome in self.outcomes
        ]

    @cached_property
    def _numeric_columns(self) -> list[str]:
        return list(dict.fromkeys(name for summary in self.summaries for name in summary))

    @cached_property
    def _differing_packages(self) -> list[str]:
        """Those that were upgraded between two of the finished rows."""
        stamps = [each.releases or {} for each in self.outcomes if each and each.values is not None]
        names = dict.fromkeys(name for stamp in stamps for name in stamp)
        return [name for name in names if len({stamp.get(name) for stamp in stamps}) > 1]

    def _release_text(self, outcome: Outcome | None) -> str | None:
        if outcome is None:
            return None
        stamp = outcome.releases or {}
        return ", ".join(f"{name} {stamp.get(name, 'unknown')}" for name in self._differing_packages)

    def _label(self, task: Task) -> dict[str, Cell]:
        return {**_point_cells(self.plan.points[task.point]), "seed": task.seed}

    @property
    def title(self) -> str:
        tasks = len(self.plan.tasks)
        return f"Sweep of {self.plan.file.command}: {tasks:,} task{'s' * (tasks > 1)}"

    @property
    def origin(self) -> str:
        default = self.plan.command.arguments(self.plan.tasks[0].options).get("backend")
        intervals = "± is a 95% confidence interval of the mean over seeds."
        if default is None:
            return f"No task ran a circuit. {intervals}"
        backends = dict.fromkeys(str(task.options.get("backend", default)) for task in self.plan.tasks)
        sources = "; or ".join(map(provenance, backends))
        return f"Where a task's method uses a circuit, its draws came from {sources}. {intervals}"

    @property
    def failure(self) -> str | None:
        if errors := [row["error"] for row in self.rows if row["status"] == "failed"]:
            return f"{len(errors):,} of {len(self.rows):,} tasks failed. The first said: {errors[0]}"
        reads = {pair for outcome in self.outcomes if outcome for pair in (outcome.reads or {}).items()}
        for name, versions in Counter(name for name, _ in reads).most_common(1):
            if versions > 1:
                return (
                    f"{name} was not the same for all tasks, so their rows differ. Run again in a new folder."
                )
        for name in self.plan.file.metrics if self._numeric_columns else ():
            if not shown_metrics((), [name], self._numeric_columns):
                return f"metrics lists {name!r}, which no task gave. Use: {', '.join(self._numeric_columns)}."
        return None

    def data(self) -> dict[str, Any]:
        return {
            "tasks": len(self.rows),
            "ran": self.ran,
            "failed": self.failed,
            "seconds": self.seconds,
            "rows": self.rows,
            "summary": [
                dict(zip(self._summary_header, row, strict=True)) for row in self._summary_rows(self.metrics)
            ],
        }

    @property
    def _summary_header(self) -> list[str]:
        return [*self.plan.axes, "metric", "seeds", "mean", "low", "high"]

    def _summary_rows(self, metrics: Sequence[str]) -> list[list[Cell]]:
        return [
            [*_point_cells(point).values(), name, found.seeds, found.estimate.mean, *found.estimate.interval]
            for point, summary in zip(self.plan.points, self.summaries, strict=True)
            for name in metrics
            if (found := summary.get(name))
        ]

    def tables(self) -> list[Table]:
        facts = [
            ("Tasks run now", self.ran),
            ("Tasks saved before", sum(outcome is not None for outcome in self.outcomes) - self.ran),
            ("Tasks failed", self.failed),
            ("Seconds", round(self.seconds, 1)),
        ]
        means = [self._means(LISTED_POINTS)] if self.metrics else []
        releases = [self._releases()] if self._differing_packages else []
        return [*means, *releases, Table(facts), *([self._errors()] if self.failed else [])]

    def _releases(self) -> Table:
        counts = Counter(row["release"] for row in self.rows if row["release"])
        caption = "The means join rows from several releases, which may differ. A new folder uses one"
        return Table(list(counts.items()), ("Release", "Tasks"), caption)

    def _means(self, most: int) -> Table:
        seeds = len(self.plan.tasks) // len(self.plan.points)
        rows = [
            [*map(text_of, point.values()), *(_mean_text(summary.get(name), seeds) for name in self.metrics)]
            for point, summary in zip(self.plan.points[:most], self.summaries, strict=False)
        ]
        caption = f"Means over {seeds:,} seeds" if seeds > 1 else "One seed, so no intervals"
        if len(rows) < len(self.plan.points):
            caption += f": {len(rows):,} of {len(self.plan.points):,} points. summary.csv has all"
        return Table(rows, (*self.plan.axes, *self.metrics), caption)

    def _errors(self) -> Table:
        counts = Counter(
            (task.point, row["error"])
            for task, row in zip(self.plan.tasks, self.rows, strict=True)
            if row["error"]
        )
        rows = [(describe(self.plan.points[point]), count, error) for (point, error), count in counts.items()]
        caption = "Failed tasks" + ". results.csv lists all" * (len(rows) > LISTED_ERRORS)
        return Table(rows[:LISTED_ERRORS], ("Point", "Tasks", "Error"), caption)

    def plot(self) -> "Figure":
        """Each metric's mean and 95% interval over the grid."""
        return plots.intervals(self.plan.axes, self.plan.points, self.summaries, self.metrics)

    def sections(self) -> list[Section]:
        if not self.metrics:
            return []
        sections = [Section("Means and 95% intervals", [self.plot()])]
        if len(self.plan.points) > LISTED_POINTS:
            sections.append(Section("The grid", [self._means(REPORTED_POINTS)]))
        return sections

    def save_extras(self, folder: Path) -> None:
        write_csv(folder / "results.csv", list(self.rows[0]), (row.values() for row in self.rows))
        write_csv(folder / "summary.csv", self._summary_header, self._summary_rows(self._numeric_columns))
        timings = (
            [*self._label(task).values(), outcome and outcome.seconds]
            for task, outcome in zip(self.plan.tasks, self.outcomes, strict=True)
        )
        write_csv(folder / "timings.csv", [*self.plan.axes, "seed", "seconds"], timings)


def _point_cells(point: Options) -> dict[str, Cell]:
    return {
        name: text_of(value) if isinstance(value, list | dict) else value for name, value in point.items()
    }


def _mean_text(summary: Summary | None, seeds: int) -> str | None:
    if summary is None:
        return None
    return str(summary.estimate) + f" (from {summary.seeds:,})" * (summary.seeds < seeds)
