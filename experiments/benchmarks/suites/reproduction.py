"""How long it takes to recompute the papers on Aer, and to save the report."""

import tempfile
import time
from collections.abc import Iterator

from ...reproduction.command import reproduce
from ..measurement import Measurement


def measure(quick: bool) -> Iterator[Measurement]:
    """The seconds of `reproduce`, with and without `--quick`."""
    if quick:
        yield _timed("reproduce games --quick", ["games"], quick=True, at_most=120)
    else:
        yield _timed("reproduce --quick", [], quick=True, at_most=120)
        yield _timed("reproduce", [], quick=False, at_most=600)


def _timed(name: str, ids: list[str], *, quick: bool, at_most: float) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        result = reproduce(ids, quick=quick, seed=0)
        result.save(folder)
        seconds = time.perf_counter() - start
    detail = ", ".join(f"{count} {verdict}" for verdict, count in result.data()["counts"].items() if count)
    return Measurement(name, seconds, "s", at_most=at_most, detail=detail)
