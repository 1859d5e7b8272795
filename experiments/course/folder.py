"""A student's folder, in which the submission may have been renamed or copied."""

import contextlib
from pathlib import Path
from typing import Any

from filelock import FileLock

from classical.errors import InputError

from .exercises import EXERCISES, question
from .submission import EDITION, FILE_NAME, FORMAT, Submission, parse_answer


class StudentFolder:
    """Answers are read from all of one student's files, and written to one. The others are never changed."""

    def __init__(self, folder: Path, student: str, variant: str) -> None:
        self._folder, self._student, self._variant = folder, student, variant

    def files(self) -> dict[Path, Submission]:
        """The student's submissions: `submission.json` first, and then those with the most answers.

        Raises `InputError` if `submission.json` is damaged or another student's.
        """
        usual, found = self._folder / FILE_NAME, {}
        for path in sorted(self._folder.glob("[!.]*")):
            with contextlib.suppress(InputError, OSError):
                if path != usual and _may_be_submission(path):
                    found[path] = Submission.read(path)
        own = [path for path in found if found[path].variant == self._variant]
        own.sort(key=lambda path: -len(found[path].answers))
        return ({usual: self._read_usual(usual)} if usual.exists() else {}) | {
            path: found[path] for path in own
        }

    @property
    def path(self) -> Path:
        """The file that answers are written to."""
        usual = self._folder / FILE_NAME
        return usual if usual.exists() else next(iter(self.files()), usual)

    def submission(self) -> Submission:
        """All of the files' answers. Where they differ, a right answer counts, or else the first file's."""
        return self._merged(list(self.files().values()))

    def record(self, answers: dict[str, Any], *, edition: int = 1) -> Submission:
        """Write these answers and all the earlier ones to `path`, and return what there was before.

        The file's edition rises to `edition`, or to the newest if an answer is to a lesson that it lacks.
        """
        # Several notebooks may be running at once.
        with FileLock(self._folder / ".answers.lock", timeout=30):
            files = self.files()
            path, earlier = next(iter(files), self._folder / FILE_NAME), self._merged(list(files.values()))
            edition = max(edition, earlier.edition) if all(map(earlier.has, answers)) else EDITION
            submission = earlier._replace(answers=earlier.answers | answers, edition=edition)
            if submission != files.get(path):
                submission.write(path)
        return earlier

    def fault(self, exercise: str, data: Any) -> str | None:
        """What is wrong with a recorded answer, or None if it is right."""
        try:
            return question(exercise, self._variant).fault(parse_answer(data))
        except InputError as error:
            return str(error)

    def _merged(self, submissions: list[Submission]) -> Submission:
        answers: dict[str, Any] = {}
        for submission in submissions:
            for name, data in submission.answers.items():
                kept = answers.setdefault(name, data)
                if (
                    kept != data
                    and name in EXERCISES
                    and self.fault(name, kept)
                    and not self.fault(name, data)
                ):
                    answers[name] = data
        edition = max((submission.edition for submission in submissions), default=EDITION)
        return Submission(
            submissions[0].student if submissions else self._student, self._variant, answers, edition
        )

    def _read_usual(self, path: Path) -> Submission:
        try:
            submission = Submission.read(path)
        except InputError as error:
            raise InputError(
                f"{error} Move it away and run your notebooks again, to write a new one."
            ) from None
        if submission.variant != self._variant:
            raise InputError(
                f"{path} belongs to another ID ({submission.student!r}) or another key. "
                "Use a separate folder."
            )
        return submission


def _may_be_submission(path: Path) -> bool:
    """By its name or its start, so that a check need not read every file in the folder."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return ".json" in path.name.lower() or FORMAT.encode() in file.read(100)
