"""The checks that a student runs in a notebook."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from classical import plotting
from classical.checks import one_of
from classical.errors import InputError, require
from classical.storage import PathLike

from .answers import as_data
from .exercises import EXERCISES, exercises_of, question
from .submission import FILE_NAME, Submission, parsed

RIGHT, WRONG, UNANSWERED, UNRECORDED = "right", "not yet right", "not answered", "not recorded"
_LOOKS = {
    RIGHT: ("✓", plotting.GREEN),
    WRONG: ("✗", plotting.RED),
    UNANSWERED: ("○", plotting.GREY),
    UNRECORDED: ("!", plotting.ORANGE),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    exercise: str
    verdict: str
    remark: str = ""

    def __repr__(self) -> str:
        return f"{self._headline} {self.remark}".strip()

    def _repr_html_(self) -> str:
        colour = _LOOKS[self.verdict][1]
        style = f"border-left:4px solid {colour};background:{colour}1f;padding:.5em .8em;margin:.15em 0"
        return f'<div style="{style}"><b>{self._headline}</b> {html.escape(self.remark)}</div>'

    @property
    def _headline(self) -> str:
        return f"{_LOOKS[self.verdict][0]} Exercise {self.exercise}: {self.verdict}."


class Workbook:
    """One student's answers, in `submission.json` in the notebooks' folder."""

    def __init__(self, *, student: str, variant: str, folder: PathLike = ".") -> None:
        self.student, self.variant = student, variant
        self.path = Path(folder, FILE_NAME).absolute()
        self._submission()

    def check(self, exercise: str, answer: Any) -> None:
        """Record an answer, and show what is right or wrong with it. The last one recorded is graded."""
        _show([self.submit(exercise, answer)])

    def submit(self, exercise: str, answer: Any) -> Feedback:
        """`check`, returning the feedback in place of showing it."""
        one_of("exercise", exercise, EXERCISES)
        try:
            data = as_data(answer)
            if data is None:
                kept = exercise in self._submission().answers
                return Feedback(exercise, UNANSWERED, "Your earlier answer stays recorded." * kept)
            # What is judged is the recorded form, so the grader cannot come to another verdict.
            fault = question(exercise, self.variant).fault(parsed(data))
            earlier = self._record(exercise, data)
        except (InputError, OSError) as error:
            return Feedback(exercise, UNRECORDED, str(error))
        if fault is None:
            return Feedback(exercise, RIGHT, "Your answer is recorded.")
        if self._judged(exercise, earlier).verdict == RIGHT:
            fault += " This has replaced a right answer: change it back, and run the cell again."
        return Feedback(exercise, WRONG, fault)

    def progress(self, lesson: int | None = None) -> None:
        """Show how the recorded answers of one lesson, or of all, would be graded."""
        answers = self._submission().answers
        names = exercises_of(None if lesson is None else [lesson])
        verdicts = [self._judged(name, answers.get(name)) for name in names]
        _show([feedback for feedback in verdicts if feedback.verdict == WRONG])
        if missing := [feedback.exercise for feedback in verdicts if feedback.verdict == UNANSWERED]:
            print(f"Not answered yet: {', '.join(missing)}")
        right = sum(feedback.verdict == RIGHT for feedback in verdicts)
        print(f"{right} of {len(names)} right. The file to hand in is {self.path}")

    def _judged(self, exercise: str, data: Any) -> Feedback:
        if data is None:
            return Feedback(exercise, UNANSWERED)
        try:
            fault = question(exercise, self.variant).fault(parsed(data))
        except InputError as error:
            fault = str(error)
        return Feedback(exercise, WRONG if fault else RIGHT, fault or "")

    def _submission(self) -> Submission:
        if not self.path.exists():
            return Submission(self.student, self.variant, {})
        try:
            submission = Submission.read(self.path)
        except InputError as error:
            raise InputError(
                f"{error} Move it away and run your notebooks again, to write a new one."
            ) from None
        submission.refuse_other_owner(self.path, self.variant)
        return submission

    def _record(self, exercise: str, data: Any) -> Any:
        """Return the answer that it replaces. Several notebooks may be running at once."""
        with FileLock(self.path.with_name(".submission.lock"), timeout=30):
            submission = self._submission()
            earlier = submission.answers.get(exercise)
            if data != earlier:
                submission.answers[exercise] = data
                submission.write(self.path)
        return earlier


def _show(feedback: Sequence[Feedback]) -> None:
    require("IPython.display", extra="course").display(*feedback)
