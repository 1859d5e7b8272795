"""The time to read a long table of points, beside `numpy.loadtxt` on the same file."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from classical.files import read_points

from ..measurement import Measurement, best_time


class Spelling(NamedTuple):
    """A table's header, the form of a row, and the options with which NumPy reads the same numbers."""

    header: str
    row: str
    options: dict[str, Any]


TABLES = {
    "Commas and a header": Spelling("x,y\n", "{1:.6f},{2:.6f}\n", {"delimiter": ",", "skiprows": 1}),
    "Spaces, 17 digits": Spelling("", "{1:.16e} {2:.16e}\n", {}),
    "A column of names, CRLF": Spelling(
        "name,x,y\r\n", "a{0},{1:.6f},{2:.6f}\r\n", {"delimiter": ",", "skiprows": 1, "usecols": (1, 2)}
    ),
}


def measure(quick: bool) -> Iterator[Measurement]:
    """The ratio of times for each spelling of the table."""
    points = np.random.default_rng(0).normal(0, 100, (1_000 if quick else 1_000_000, 2)).tolist()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "points.csv")
        for name, (header, row, options) in TABLES.items():
            rows = "".join(row.format(number, *point) for number, point in enumerate(points))
            path.write_text(header + rows, encoding="utf-8", newline="")
            ours = functools.partial(read_points, path)
            theirs = functools.partial(np.loadtxt, path, **options)
            np.testing.assert_array_equal(ours(), theirs())
            seconds, peer = best_time(ours, 5), best_time(theirs, 5)
            yield Measurement(
                f"{name}, {len(points):,} rows: time over numpy.loadtxt's",
                seconds / peer,
                "×",
                at_most=2,
                detail=f"{seconds:.2f} s against {peer:.2f} s",
            )
