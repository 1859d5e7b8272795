"""The result of grading a class."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from classical import plotting
from classical.errors import option
from classical.wording import counted

from ...runs import Captioned, Result, Section, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LISTED_MISTAKES = 5
MAX_LISTED_FILES = 10
MAX_PANEL_BARS = 14
TERMS = {
    "Problems": (
        "Matters that need your attention, such as a file that cannot be read. They are listed below."
    ),
    "Lowest, median, highest": "Of the students' percentages. The median is the middle one.",
    "Exercise": "Named by its lesson and a letter: 2b is the second exercise of lesson 2.",
}
CAPTION = (
    "Each bar is an exercise. Look for much orange, where many answered wrongly. The space left above a bar "
    "stands for the students who gave no answer."
)


class Marks(NamedTuple):
    """One submission's `points`, 1 or 0 for each exercise."""

    student: str
    path: Path
    points: Mapping[str, int]
    faults: Mapping[str, str]
    """What the check says of each wrong answer."""
    has_key: bool
    """Whether the file was made for this ID, and with the key that graded it."""

    @property
    def percent(self) -> float:
        """The share of the points, from 0 to 100, to one decimal."""
        return round(100 * sum(self.points.values()) / len(self.points), 1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GradeResult(Result):
    """Each exercise is worth one point. `problems` names each file that needs the instructor's attention."""

    exercises: Sequence[str]
    students: Sequence[Marks]
    problems: Sequence[str]
    ignored: Mapping[str, str]
    """Each other file that is no submission, and why it needs no attention."""

    @property
    def percent(self) -> dict[str, float]:
        """Each student's percentage, by ID."""
        return {marks.student: marks.percent for marks in self.students}

    @property
    def title(self) -> str:
        """The number of exercises that were graded."""
        return f"Grades for {len(self.exercises)} exercises"

    @property
    def origin(self) -> str:
        """How the circuits were checked."""
        return "The recorded circuits were multiplied out as matrices. No student's code ran."

    @property
    def failure(self) -> str | None:
        """Why no grade was written, if none was."""
        if not self.students:
            return "No submission could be graded."
        if not any(marks.has_key for marks in self.students):
            key = "with this key" if self.settings["keyed"] else "without a key"
            advice = f"Give the {option('key')} that init had."
            return f"No submission was made {key}, so no grade was written. {advice}"
        return None

    def data(self) -> dict[str, Any]:
        """Each student's marks, and the files that were not graded."""
        return {
            "exercises": self.exercises,
            "students": [{**marks._asdict(), "percent": marks.percent} for marks in self.students],
            "problems": self.problems,
            "ignored": self.ignored,
        }

    def introduction(self) -> list[str]:
        """How the class did, or why no grade was written."""
        question = (
            f"How did the class do on {counted(len(self.exercises), 'exercise')}? Each is worth one point."
        )
        problems = " See also the problems listed below." if self.problems else ""
        return [question, (self.failure or self._finding()) + problems]

    def _finding(self) -> str:
        students, median = len(self.students), statistics.median(self.percent.values())
        right = {name: sum(marks.points[name] for marks in self.students) for name in self.exercises}
        hardest = min(right, key=right.__getitem__)
        grades = f"The median grade of {counted(students, 'student')} is {median:.4g}%."
        if right[hardest] == students:
            return f"{grades} Every answer is right."
        return f"{grades} No exercise had fewer right answers than {hardest}, with {right[hardest]:,}."

    def terms(self) -> dict[str, str]:
        """The rows of the tables."""
        return TERMS

    def tables(self) -> list[Table]:
        """The spread of the grades, and the most common mistakes."""
        facts: list[tuple[str, object]] = [("Students", len(self.students)), ("Problems", len(self.problems))]
        if percents := sorted(self.percent.values()):
            spread = f"{percents[0]:g}%, {statistics.median(percents):.4g}%, {percents[-1]:g}%"
            facts.append(("Lowest, median, highest", spread))
            if self.settings["out"] and not self.failure:
                facts.append(("Written to", self.settings["out"]))
        tables = [Table(facts)]
        if faults := Counter(fault for marks in self.students for fault in marks.faults.items()):
            rows = [(name, count, hint) for (name, hint), count in faults.most_common(MAX_LISTED_MISTAKES)]
            tables.append(Table(rows, ("Exercise", "Students", "Mistake"), "The most common mistakes"))
        return tables

    def sections(self) -> list[Section]:
        """The plot, and the files that were not graded."""
        answers = Section("Answers by exercise", [Captioned(self.plot(), CAPTION)])
        return [answers, Section("Problems", self._remarks() or ["None."])]

    def _remarks(self) -> list[str]:
        remarks = [f"Problem: {problem}" for problem in self.problems]
        for reason in dict.fromkeys(self.ignored.values()):
            paths = [path for path, its_reason in self.ignored.items() if its_reason == reason]
            unlisted = len(paths) - MAX_LISTED_FILES
            more = f" and {unlisted:,} more, which --json lists" if unlisted > 0 else ""
            remarks.append(f"Ignored, {reason}: {', '.join(paths[:MAX_LISTED_FILES])}{more}")
        return remarks

    def __repr__(self) -> str:
        # A table would fold the long paths, which the instructor wants to copy.
        return "\n".join([super().__repr__(), *self._remarks()])

    def plot(self) -> "Figure":
        """How many students answered each exercise rightly, and how many wrongly."""
        panels = math.ceil(len(self.exercises) / MAX_PANEL_BARS)
        bars, columns = math.ceil(len(self.exercises) / panels), min(panels, 2)
        with plotting.figure(math.ceil(panels / columns), columns, squeeze=False) as (canvas, grid):
            for index, axes in enumerate(grid.flat[:panels]):
                self._draw_answers(axes, self.exercises[index * bars : (index + 1) * bars])
            for axes in grid.flat[panels:]:
                axes.remove()
            canvas.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        return canvas

    def _draw_answers(self, axes: Any, names: Sequence[str]) -> None:
        right = [sum(marks.points[name] for marks in self.students) for name in names]
        wrong = [sum(name in marks.faults for marks in self.students) for name in names]
        axes.bar(names, right, label="right")
        axes.bar(names, wrong, bottom=right, label="wrong")
        axes.set(xlabel="exercise", ylabel="students", ylim=(0, max(1, len(self.students))))
        axes.margins(x=0.01)
        axes.locator_params(axis="y", integer=True)
