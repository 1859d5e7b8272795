"""The CSV file of grades. Grading adds to it, and never takes away a point, a column or a student."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from classical.errors import InputError, option
from classical.files import read_text, write_csv

from ..exercises import EXERCISES
from .result import Marks

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
NOT_SET = "n/a"
"""For an exercise that the student's edition of the course did not have. It counts neither way."""
_POINTS: dict[str, int | str] = {"0": 0, "1": 1, NOT_SET: NOT_SET}


class Gradebook:
    """The grades that `path` holds, if any. A file with anything else in it is refused."""

    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise InputError(
                f"{option('out')} needs a file's name, such as grades.csv, but {path} is a folder."
            )
        if path.suffix.lower() in _WORKBOOKS:
            raise InputError(
                f"{option('out')} writes CSV, which no spreadsheet would open as {path}. End it in .csv."
            )
        self._path = path
        self._names: dict[str, str] = {}
        self._points: dict[str, dict[str, int | str]] = {}
        if path.is_file() and path.stat().st_size:
            try:
                self._read()
            except (ValueError, KeyError, csv.Error):
                raise InputError(
                    f"{path} exists, and holds more than the grades that this command writes. "
                    "Choose a new name."
                ) from None

    def add(self, students: Iterable[Marks], exercises: list[str]) -> list[str]:
        """Write the file with these marks for `exercises` too. Gives a remark on each point that is kept."""
        remarks = []
        for marks in students:
            self._names.setdefault(key := _key(marks.student), marks.student)
            earlier = self._points.get(key, {})
            if kept := [name for name, point in marks.points.items() if not point and earlier.get(name) == 1]:
                remarks.append(
                    f"{marks.student!r} keeps the earlier points for {', '.join(kept)} in {self._path}, "
                    f"which {marks.path} does not earn. To grade afresh, choose a new {option('out')}."
                )
            # Under a wrong key, an answer is right only by chance.
            if marks.has_key or not earlier:
                unset = dict.fromkeys(exercises, NOT_SET)
                self._points[key] = {**unset, **earlier, **marks.points, **dict.fromkeys(kept, 1)}
        graded = {name for points in self._points.values() for name in points if points[name] != NOT_SET}
        columns = [name for name in EXERCISES if name in graded]
        rows = (
            [self._names[key], *map(points.get, columns), _percent(points, columns)]
            for key, points in sorted(self._points.items())
        )
        write_csv(self._path, ["student", *columns, "percent"], rows)
        return remarks

    def _read(self) -> None:
        """Raises ValueError or KeyError at whatever a person has added or changed."""
        (first, *columns, last), *rows = filter(any, csv.reader(io.StringIO(read_text(self._path))))
        if (first, last) != ("student", "percent") or not 0 < len(columns) == len(EXERCISES.keys() & columns):
            raise ValueError
        for student, *cells, percent in rows:
            points = {name: _POINTS[cell] for name, cell in zip(columns, cells, strict=True) if cell}
            if _key(student) in self._points or float(percent) != _percent(points, columns):
                raise ValueError
            self._names[_key(student)], self._points[_key(student)] = student, points


def _key(student: str) -> str:
    """An ID in any case of letters, with or without the apostrophes that keep it text in a spreadsheet."""
    return re.sub(r"(^|;)'+", r"\1", student).casefold()


def _percent(points: dict[str, int | str], columns: list[str]) -> float:
    counted = [points.get(name, 0) for name in columns if points.get(name) != NOT_SET]
    return round(100 * counted.count(1) / max(1, len(counted)), 1)
