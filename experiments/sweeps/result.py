"""What a sweep returns, prints and saves."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classical.errors import InputError
from classical.files import write_csv
from classical.wording import counted

from ..runs import Captioned, Result, Section, Table, provenance
from . import plots, wording
from .curves import REGRET, Curve, TaskCurves, mean_curves, with_regret
from .options import Options, text_of
from .outcomes import Cell, Outcome
from .plan import Plan, Task
from .summary import Summary, shown_metrics, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OWN_COLUMNS = ("seed", "status", "error")
MAX_LISTED_POINTS, MAX_REPORTED_POINTS = 24, 1000
MAX_LISTED_ERRORS = 10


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
        """The result of a plan, from the outcomes by task key."""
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
        rows = []
        for task, outcome, values in zip(self.plan.tasks, self.outcomes, self._values, strict=True):
            row = self._label(task) | {"status": _status(outcome)}
            if self._differing_packages:
                row["release"] = self._release_text(outcome) if outcome else None
            rows.append(row | columns | values | {"error": outcome.error if outcome else None})
        return rows

    @cached_property
    def summaries(self) -> list[dict[str, Summary]]:
        """One for each of `plan.points`."""
        seeds = self.plan.seeds_per_point
        starts = range(0, len(self._values), seeds)
        return [summarise(self._values[start : start + seeds]) for start in starts]

    @cached_property
    def curves(self) -> list[dict[str, Curve]]:
        """For each of `plan.points`, any `returns`, `steps` and cumulative `regret`, by episode."""
        seeds, tasks = self.plan.seeds_per_point, self._task_curves
        return [mean_curves(tasks[start : start + seeds]) for start in range(0, len(tasks), seeds)]

    @cached_property
    def _task_curves(self) -> list[TaskCurves]:
        found = []
        for outcome in self.outcomes:
            curves, optimum = (outcome.curves if outcome else None) or {}, self.plan.file.optimum
            if optimum is None and outcome and outcome.values:
                optimum = outcome.values.get("optimal_return")  # type: ignore[assignment]
            found.append(with_regret(curves, optimum) if curves and optimum is not None else curves)
        return found

    @property
    def unfinished(self) -> int:
        """How many tasks have no values yet."""
        return sum(outcome is None or not outcome.is_finished for outcome in self.outcomes)

    @cached_property
    def metrics(self) -> list[str]:
        """The columns that the report shows."""
        defaults = [*self.plan.command.declared.metrics, REGRET]
        return shown_metrics(defaults, self.plan.file.metrics, self._numeric_columns)

    @property
    def failed(self) -> int:
        """How many tasks raised, or reported a failure."""
        return sum(row["status"] == "failed" for row in self.rows)

    @cached_property
    def _values(self) -> list[dict[str, Cell]]:
        """Each task's cells. A number whose name the table already uses becomes `result.NAME`."""
        taken = {*self.plan.columns, *OWN_COLUMNS}
        return [
            {
                f"result.{name}" if name in taken else name: value
                for name, value in (outcome.values if outcome and outcome.values else {}).items()
                if not (name in taken and isinstance(value, str))
            }
            | ({REGRET: curves[REGRET][-1]} if REGRET in curves else {})
            for outcome, curves in zip(self.outcomes, self._task_curves, strict=True)
        ]

    @cached_property
    def _numeric_columns(self) -> list[str]:
        return list(dict.fromkeys(name for summary in self.summaries for name in summary))

    @cached_property
    def _differing_packages(self) -> list[str]:
        """Those that were upgraded between two of the finished rows."""
        used = [each.releases for each in self.outcomes if each and each.is_finished]
        names = dict.fromkeys(name for releases in used for name in releases)
        return [name for name in names if len({releases.get(name) for releases in used}) > 1]

    def _release_text(self, outcome: Outcome) -> str:
        releases = outcome.releases
        return ", ".join(f"{name} {releases.get(name, 'unknown')}" for name in self._differing_packages)

    def _label(self, task: Task) -> dict[str, Cell]:
        return {**_point_cells(self.plan.points[task.point]), "seed": task.seed}

    @property
    def title(self) -> str:
        """The command and the number of tasks."""
        return f"Sweep of {self.plan.file.command}: {counted(len(self.plan.tasks), 'task')}"

    @property
    def origin(self) -> str:
        """The backends that the tasks drew from."""
        usual = self.plan.command.declared.options.get("backend")
        intervals = "± is a 95% confidence interval of the mean over seeds."
        if usual is None:
            return f"No task ran a circuit. {intervals}"
        given = (task.options.get("backend", usual.default) for task in self.plan.tasks)
        backends = dict.fromkeys(str(self.plan.command.objects.labelled(backend)) for backend in given)
        sources = "; or ".join(dict.fromkeys(map(provenance, backends)))
        return f"Where a task's method uses a circuit, its draws came from {sources}. {intervals}"

    @property
    def failure(self) -> str | None:
        """The first failed task, a file that changed during the sweep, or a metric that no task gave."""
        if errors := [row["error"] for row in self.rows if row["status"] == "failed"]:
            return f"{len(errors):,} of {len(self.rows):,} tasks failed. The first said: {errors[0]}"
        reads = {pair for outcome in self.outcomes if outcome for pair in (outcome.reads or {}).items()}
        versions = Counter(name for name, _ in reads)
        if file := next((name for name, count in versions.most_common() if count > 1), None):
            return f"{file} was not the same for all tasks, so their rows differ. Run again in a new folder."
        for name in self.plan.file.metrics:
            if self._numeric_columns and not shown_metrics((), [name], self._numeric_columns):
                return f"metrics lists {name!r}, which no task gave. Use: {', '.join(self._numeric_columns)}."
        return None

    def data(self) -> dict[str, Any]:
        """The counts of tasks, the rows, and the means and intervals of the metrics and curves."""
        header = self._summary_header
        return {
            "tasks": len(self.rows),
            "ran": self.ran,
            "failed": self.failed,
            "seconds": self.seconds,
            "rows": self.rows,
            "summary": [dict(zip(header, row, strict=True)) for row in self._summary_rows(self.metrics)],
            "curves": [
                {"point": _point_cells(point), "metric": name, **curve._asdict()}
                for point, curves in zip(self.plan.points, self.curves, strict=True)
                for name, curve in curves.items()
            ],
        }

    @property
    def _summary_header(self) -> list[str]:
        return [*self.plan.columns, "metric", "seeds", "mean", "low", "high"]

    def _summary_rows(self, metrics: Sequence[str]) -> list[list[Cell]]:
        return [
            [*_point_cells(point).values(), name, found.seeds, found.estimate.mean, *found.estimate.interval]
            for point, summary in zip(self.plan.points, self.summaries, strict=True)
            for name in metrics
            if (found := summary.get(name))
        ]

    def _curve_rows(self) -> Iterator[list[Cell]]:
        for point, curves in zip(self.plan.points, self.curves, strict=True):
            for name, (episodes, seeds, *estimates) in curves.items():
                for episode, *row in zip(*(each.tolist() for each in (episodes, *estimates)), strict=True):
                    yield [*_point_cells(point).values(), name, episode, seeds, *row]

    def introduction(self) -> list[str]:
        """What was varied, where the first metric is highest and lowest, and which tasks are missing."""
        found = [wording.finding(self.plan, self.summaries, metric) for metric in self.metrics[:1]]
        missing = wording.shortfall(len(self.outcomes), self.failed, self.outcomes.count(None))
        return [wording.question(self.plan), " ".join(found + missing) or "No task gave a number to show."]

    def terms(self) -> dict[str, str]:
        """The options that vary, and the metrics."""
        return wording.terms(self.plan, self.metrics)

    def tables(self) -> list[Table]:
        """The means, the counts of tasks, and any errors or differing releases."""
        facts = [
            ("Tasks run now", self.ran),
            ("Tasks saved before", sum(outcome is not None for outcome in self.outcomes) - self.ran),
            ("Tasks failed", self.failed),
            ("Seconds", round(self.seconds, 1)),
        ]
        means = [self._means(MAX_LISTED_POINTS)] if self.metrics else []
        releases = [self._releases()] if self._differing_packages else []
        errors = [self._errors()] if self.failed else []
        return [*means, *releases, Table(facts), *errors]

    def _releases(self) -> Table:
        counts = Counter(row["release"] for row in self.rows if row["release"])
        caption = "The means join rows from several releases, which may differ. A new folder uses one"
        return Table(list(counts.items()), ("Release", "Tasks"), caption)

    def _means(self, max_points: int) -> Table:
        seeds = self.plan.seeds_per_point
        rows = [
            [
                *(None if value is None else text_of(value) for value in point.values()),
                *(_mean_text(summary.get(name), seeds) for name in self.metrics),
            ]
            for point, summary in zip(self.plan.points[:max_points], self.summaries, strict=False)
        ]
        caption = f"Means over {seeds:,} seeds" if seeds > 1 else "One seed, so no intervals"
        if len(rows) < len(self.plan.points):
            caption += f": {len(rows):,} of {len(self.plan.points):,} points. summary.csv has all"
        return Table(rows, (*self.plan.columns, *self.metrics), caption)

    def _errors(self) -> Table:
        pairs = zip(self.plan.tasks, self.rows, strict=True)
        counts = Counter((task.point, row["error"]) for task, row in pairs if row["error"])
        names = self.plan.names
        rows = [(names[point], count, error) for (point, error), count in counts.items()]
        caption = "Failed tasks. results.csv lists all" if len(rows) > MAX_LISTED_ERRORS else "Failed tasks"
        return Table(rows[:MAX_LISTED_ERRORS], ("Point", "Tasks", "Error"), caption)

    def plot(self) -> "Figure":
        """Each metric's mean and 95% interval over the grid."""
        return plots.intervals(self.plan, self.summaries, self.metrics)

    def plot_curves(self) -> "Figure":
        """The learning curves and the cumulative regret, with 95% bands."""
        if not any(self.curves):
            raise InputError("No task of this sweep gave a learning curve. Those of the command learn do.")
        return plots.learning_curves(self.plan, self.curves)

    def sections(self) -> list[Section]:
        """The plots, and the means of a grid too long for the terminal."""
        if not self.metrics:
            return []
        means = Captioned(self.plot(), wording.intervals_caption(self.plan, self.metrics))
        sections = [Section("Means and 95% intervals", [means])]
        if any(self.curves):
            caption = wording.curves_caption(has_regret=any(REGRET in each for each in self.curves))
            sections.append(Section("Learning curves", [Captioned(self.plot_curves(), caption)]))
        if len(self.plan.points) > MAX_LISTED_POINTS:
            sections.append(Section("The grid", [self._means(MAX_REPORTED_POINTS)]))
        return sections

    def save_extras(self, folder: Path) -> None:
        """Write `results.csv`, `summary.csv`, `timings.csv` and, if tasks learn, `curves.csv`."""
        write_csv(folder / "results.csv", list(self.rows[0]), (row.values() for row in self.rows))
        write_csv(folder / "summary.csv", self._summary_header, self._summary_rows(self._numeric_columns))
        timings = (
            [*self._label(task).values(), outcome.seconds if outcome else None]
            for task, outcome in zip(self.plan.tasks, self.outcomes, strict=True)
        )
        write_csv(folder / "timings.csv", [*self.plan.columns, "seed", "seconds"], timings)
        if any(self.curves):
            header = [*self.plan.columns, "metric", "episode", "seeds", "mean", "low", "high"]
            write_csv(folder / "curves.csv", header, self._curve_rows())


def _status(outcome: Outcome | None) -> str:
    if outcome is None:
        return "pending"
    return "ok" if outcome.error is None else "failed"


def _point_cells(point: Options) -> dict[str, Cell]:
    return {
        name: text_of(value) if isinstance(value, list | dict) else value for name, value in point.items()
    }


def _mean_text(summary: Summary | None, seeds: int) -> str | None:
    if summary is None:
        return None
    return f"{summary.estimate} (from {summary.seeds:,})" if summary.seeds < seeds else str(summary.estimate)
