"""Sweeps: the gain from a second worker, and what each task costs beyond its own work."""

import importlib.util
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from classical.errors import RunError

from ...amplification.command import amplify
from ...sweeps import SweepResult, sweep
from ...sweeps.execution.pool import usable_cores
from ...sweeps.options import SweptCommand
from ..measurement import Measurement, best_time
from ..processes import run_python
from ._cluster import loopback_cluster

TINY: dict[str, Any] = {
    "command": "amplify",
    "options": {"actions": 4, "marked": 1, "probability": 0.9, "backend": "exact"},
}
LONG = {"case": "III", "method": "approach2"}
TASK_SECONDS = 1.25
CALIBRATION_RUNS = 20


def measure(quick: bool) -> Iterator[Measurement]:
    """Speed-ups and overheads, on local workers and on Dask."""
    long = _long_tasks(0.02, 2) if quick else _long_tasks(TASK_SECONDS, 40)
    tiny = {**TINY, "seeds": 20 if quick else 10_000}
    alone, single = _timed(long, workers=1)
    yield _speed_up("Two workers over one", alone, _timed(long, workers=2)[0], single)
    own_work = _plain_loop(tiny)
    seconds = _timed(tiny, workers=1)[0]
    yield _overhead("Overhead per task", seconds, own_work, tiny["seeds"])
    yield Measurement(
        "Small tasks, over a shell loop of the command",
        _one_command(1 if quick else 2) * tiny["seeds"] / seconds,
        "×",
        detail="One worker. The loop is timed for one command, and scaled.",
    )
    if quick:
        return
    if importlib.util.find_spec("distributed") is None:
        yield Measurement("On Dask", None, detail='Install it with: pip install ".[cluster]"')
        return
    with loopback_cluster(2) as cluster:
        yield _speed_up(
            "Two Dask workers over one worker", alone, _timed(long, scheduler=cluster.client)[0], single
        )
    with loopback_cluster(1) as cluster:
        seconds = _timed(tiny, scheduler=cluster.client)[0]
    yield _overhead("Overhead per task on Dask", seconds, own_work, tiny["seeds"])


def _long_tasks(seconds: float, tasks: int) -> dict[str, Any]:
    """Tasks that take about this long on this machine."""

    def lasting(runs: int) -> float:
        return best_time(lambda: SweptCommand("assign").run({**LONG, "runs": runs}, 0), repeats=2)

    runs = CALIBRATION_RUNS
    for _ in range(2):
        runs = max(1, round(runs * seconds / lasting(runs)))
    return {"command": "assign", "seeds": tasks, "options": {**LONG, "runs": runs}}


def _timed(file: Mapping[str, Any], **where: Any) -> tuple[float, SweepResult]:
    """The whole call: planning, starting the workers, the journal, the CSV files and the report."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        result = sweep(file, out=Path(folder), **where)
        seconds = time.perf_counter() - start
    if result.failure is not None:
        raise RunError(result.failure)
    return seconds, result


def _speed_up(name: str, alone: float, together: float, single: SweepResult) -> Measurement:
    if usable_cores() < 2:
        return Measurement(name, None, "×", at_least=1.7, detail="This needs two cores.")
    each = sum(outcome.seconds for outcome in single.outcomes if outcome) / len(single.outcomes)
    detail = f"{len(single.outcomes)} tasks of {each:.2f} s on Aer: {alone:.1f} s and {together:.1f} s"
    return Measurement(name, alone / together, "×", at_least=1.7, detail=detail)


def _plain_loop(file: Mapping[str, Any]) -> float:
    """The seconds of the same work as Python calls, with no sweep."""

    def loop() -> None:
        for seed in range(file["seeds"]):
            amplify(**file["options"], seed=seed)

    return best_time(loop, repeats=1)


def _overhead(name: str, seconds: float, own_work: float, tasks: int) -> Measurement:
    detail = f"{tasks:,} tasks on one worker: {seconds:.1f} s, against {own_work:.1f} s in a Python loop"
    return Measurement(name, 1000 * (seconds - own_work) / tasks, "ms", at_most=10, detail=detail)


def _one_command(repeats: int) -> float:
    options = [f"--{name}={value}" for name, value in TINY["options"].items()]
    return min(run_python("-m", "qagents", "amplify", *options, "--json").seconds for _ in range(repeats))
