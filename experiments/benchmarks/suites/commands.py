"""Each command from start to finish: its first run, a later one, its Python call, and ten times its size."""

import contextlib
import importlib.util
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...cli import main
from ..measurement import Measurement, best_time
from ..processes import NEEDS_PSUTIL, Finished, run_python


class Workload(NamedTuple):
    """A command with a placeholder for its size, and its usual size."""

    command: str
    usual: int


WORKLOADS = [
    Workload("amplify --actions {} --marked 1 --probability 0.9", 25),
    Workload("learn maze --episodes {}", 1000),
    Workload("game prisoners-dilemma --sweep --points {}", 41),
    Workload("choose choices-{}.csv", 4),
    Workload("assign --case III --method approach2 --runs {}", 20),
    Workload("assign --agents agents-{0}.csv --targets targets-{0}.csv --method auto", 500),
    Workload("sync random --agents {}", 1000),
    Workload("control double-well --dimension {}", 2),
]


def measure(quick: bool) -> Iterator[Measurement]:
    """Seconds and memory of `--help`, the demo and each workload."""
    help_seconds, import_seconds = (
        min(run_python(*words).seconds for _ in range(1 if quick else 3))
        for words in (("-m", "qagents", "--help"), ("-c", "import qiskit_aer"))
    )
    yield Measurement(
        "--help, against importing Aer",
        help_seconds / import_seconds,
        "×",
        at_most=1,
        detail=f"{help_seconds:.2f} s",
    )
    with tempfile.TemporaryDirectory() as folder:
        _write_inputs(Path(folder))
        if not quick:
            first, second = (_run("demo", folder, "demo-cache").seconds for _ in range(2))
            yield Measurement(
                "demo, first run", first, "s", at_most=60, detail=f"{second:.1f} s the second time"
            )
        for number, workload in enumerate(WORKLOADS[:1] if quick else WORKLOADS):
            if importlib.util.find_spec("torch") or not workload.command.startswith("control"):
                yield from _measure_workload(workload, folder, f"cache-{number}")


def _measure_workload(workload: Workload, folder: str, cache: str) -> Iterator[Measurement]:
    usual, large = (
        workload.command.format(size) + " --seed 0 --json" for size in (workload.usual, 10 * workload.usual)
    )
    first, second = (_run(usual, folder, cache) for _ in range(2))
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        called = best_time(lambda: main(usual.split()), 2)
    detail = f"first run {first.seconds:.1f} s; in a running Python {called:.2g} s; {_memory(second)}"
    yield Measurement(workload.command.format(workload.usual), second.seconds, "s", detail=detail)
    tenfold = _run(large, folder, cache)
    yield Measurement(
        workload.command.format(10 * workload.usual), tenfold.seconds, "s", detail=_memory(tenfold)
    )


def _run(command: str, folder: str, cache: str) -> Finished:
    """A new cache of kernels makes a run a first one."""
    variables = {"NUMBA_CACHE_DIR": str(Path(folder, cache))}
    return run_python("-m", "qagents", *command.split(), folder=folder, variables=variables)


def _memory(run: Finished) -> str:
    return f"memory {NEEDS_PSUTIL}" if run.megabytes is None else f"{run.megabytes:.0f} MB"


def _write_inputs(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for size in (4, 40):
        np.savetxt(folder / f"choices-{size}.csv", rng.dirichlet(np.ones(size), size), delimiter=",")
    for size in (500, 5000):
        for name in ("agents", "targets"):
            np.savetxt(folder / f"{name}-{size}.csv", rng.uniform(0, size**0.5, (size, 2)), delimiter=",")
