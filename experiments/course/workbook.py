"""The checks that a student runs in a notebook."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from classical import plotting
from classical.checks import one_of
from classical.errors import InputError
from classical.storage import PathLike

from .answers import as_data
from .exercises import EXERCISES, exercises_of, question
from .pictures import display
from .submission import FILE_NAME, Submission, parse_answer

RIGHT, WRONG, UNANSWERED, UNRECORDED = "right", "not yet right", "not answered", "not recorded"
_SYMBOLS = {RIGHT: "✓", WRONG: "✗", UNANSWERED: "○", UNRECORDED: "!"}
_COLOURS = {
    RIGHT: plotting.GREEN,
    WRONG: plotting.RED,
    UNANSWERED: plotting.GREY,
    UNRECORDED: plotting.ORANGE,
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """What a check says of one answer. A notebook shows it as a coloured box."""

    exercise: str
    verdict: str
    remark: str = ""

    def __repr__(self) -> str:
        return f"{self._headline} {self.remark}".strip()

    def _repr_html_(self) -> str:
        colour = _COLOURS[self.verdict]
        style = f"border-left:4px solid {colour};background:{colour}1f;padding:.5em .8em;margin:.15em 0"
        return f'<div style="{style}"><b>{self._headline}</b> {html.escape(self.remark)}</div>'

    @property
    def _headline(self) -> str:
        return f"{_SYMBOLS[self.verdict]} Exercise {self.exercise}: {self.verdict}."


class Workbook:
    """One student's answers, in `submission.json` in the notebooks' folder.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Workbook(student="s001", variant="any", folder=folder).submit("1a", ...)
    ○ Exercise 1a: not answered.
    """

    def __init__(self, *, student: str, variant: str, folder: PathLike = ".") -> None:
        self.student, self.variant = student, variant
        self.path = Path(folder, FILE_NAME).absolute()
        self._submission()

    def check(self, exercise: str, answer: Any) -> None:
        """Record an answer, and show what is right or wrong with it. The last one recorded is graded."""
        display(self.submit(exercise, answer))

    def submit(self, exercise: str, answer: Any) -> Feedback:
        """`check`, returning the feedback in place of showing it."""
        one_of("exercise", exercise, EXERCISES)
        try:
            data = as_data(answer)
            if data is None:
                is_kept = exercise in self._submission().answers
                remark = "Your earlier answer stays recorded." if is_kept else ""
                return Feedback(exercise, UNANSWERED, remark)
            # What is judged is the recorded form, so the grader cannot come to another verdict.
            fault = question(exercise, self.variant).fault(parse_answer(data))
            earlier = self._record(exercise, data)
        except (InputError, OSError) as error:
            return Feedback(exercise, UNRECORDED, str(error))
        if fault is None:
            return Feedback(exercise, RIGHT, "Your answer is recorded.")
        if self._feedback(exercise, earlier).verdict == RIGHT:
            fault += " This has replaced a right answer: change it back, and run the cell again."
        return Feedback(exercise, WRONG, fault)

    def progress(self, lesson: int | None = None) -> None:
        """Show how the recorded answers of one lesson, or of all, would be graded."""
        answers = self._submission().answers
        names = exercises_of(None if lesson is None else [lesson])
        verdicts = [self._feedback(name, answers.get(name)) for name in names]
        display(*[feedback for feedback in verdicts if feedback.verdict == WRONG])
        if missing := [feedback.exercise for feedback in verdicts if feedback.verdict == UNANSWERED]:
            print(f"Not answered yet: {', '.join(missing)}")
        right = sum(feedback.verdict == RIGHT for feedback in verdicts)
        print(f"{right} of {len(names)} right. The file to hand in is {self.path}")

    def _feedback(self, exercise: str, data: Any) -> Feedback:
        if data is None:
            return Feedback(exercise, UNANSWERED)
        try:
            fault = question(exercise, self.variant).fault(parse_answer(data))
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
