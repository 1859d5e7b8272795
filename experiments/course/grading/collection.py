"""Sorts everything under a class's folder into submissions, problems, and files that need no grading."""

import os
from collections.abc import Iterator
from pathlib import Path

from classical.errors import InputError

from ..sources import lesson_texts
from ..submission import OtherFileError, Submission

_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")
_NOTES = (".txt", ".md", ".csv")


class ClassFolder:
    """Each file is in `submissions`, in `ignored` with the reason, or named in one of `problems`."""

    def __init__(self, top: Path) -> None:
        self.submissions: dict[Path, Submission] = {}
        self.ignored: dict[Path, str] = {}
        self.problems: list[str] = []
        self._top, self._lessons = top, {f"{name}.ipynb" for name in lesson_texts()}
        for place, folders, files in os.walk(top, onerror=self._note_unreadable):
            is_empty = not folders and not files
            folders[:] = self._folders_to_enter(Path(place), sorted(folders))
            is_accounted_for = self._classify_files([Path(place, name) for name in sorted(files)])
            if Path(place) != top and (is_empty or not (folders or is_accounted_for)):
                self.problems.append(f"{place} has no submission.json. Ask the student for it.")

    def _note_unreadable(self, error: OSError) -> None:
        self.problems.append(f"{error.filename} cannot be read: {error.strerror}.")

    def _folders_to_enter(self, place: Path, names: list[str]) -> Iterator[str]:
        for name in names:
            if name.startswith((".", "__MACOSX", "__pycache__")):
                self.ignored[place / name] = "hidden"
            elif (place / name).is_symlink():
                self.problems.append(
                    f"{place / name} is a link, which is not followed. Copy the folder here."
                )
            else:
                yield name

    def _classify_files(self, paths: list[Path]) -> bool:
        """The files of one folder. Gives whether a submission or a problem came of them."""
        earlier_problems, others = len(self.problems), []
        for path in paths:
            if path.name.startswith(".") and not path.name.lower().startswith(".submission"):
                self.ignored[path] = "hidden"
            elif path.suffix.lower() in _ARCHIVES:
                self.problems.append(f"{path} is an archive, which is not opened. Unpack it.")
            elif not self._read(path):
                others.append(path)
        owners = {self.submissions[path].student.casefold() for path in paths if path in self.submissions}
        unowned = []
        for path in others:
            if len(owners) == 1 and (path.parent != self._top or path.name in self._lessons):
                self.ignored[path] = "beside a student's submission"
            elif path.parent == self._top and path.suffix.lower() in _NOTES:
                self.ignored[path] = "text that is no submission"
            else:
                unowned.append(path)
        if unowned:
            self.problems.append(
                f"{unowned[0].parent} has {', '.join(path.name for path in unowned)}, but no submission.json "
                "that clearly goes with each. Check that those students have a row."
            )
        return bool(owners) or len(self.problems) > earlier_problems

    def _read(self, path: Path) -> bool:
        """Whether it is a submission or is meant for one. Any name will do, as upload sites rename files."""
        if not path.is_file():
            self.problems.append(f"{path} is not an ordinary file.")
            return True
        if path.name in self._lessons:
            return False
        try:
            self.submissions[path] = Submission.read(path)
        except InputError as error:
            is_json = ".json" in path.name.lower() and not isinstance(error, OtherFileError)
            if not (is_json or "submission" in path.name.lower()):
                return False
            self.problems.append(str(error))
        return True
