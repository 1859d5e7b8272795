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


class Use(NamedTuple):
    """A command with a gap for its size."""

    command: str
    usual: int


USES = [
    Use("amplify --actions {} --marked 1 --probability 0.9", 25),
    Use("learn maze --episodes {}", 1000),
    Use("game prisoners-dilemma --sweep --points {}", 41),
    Use("choose choices-{}.csv", 4),
    Use("assign --case III --method approach2 --runs {}", 20),
    Use("assign --agents agents-{0}.csv --targets targets-{0}.csv --method auto", 500),
    Use("sync random --agents {}", 1000),
    Use("control double-well --dimension {}", 2),
]


def measure(quick: bool) -> Iterator[Measurement]:
    helping, importing = (
        min(run_python(*words).seconds for _ in range(3))
        for words in (("-m", "qagents", "--help"), ("-c", "import qiskit_aer"))
    )
    yield Measurement(
        "--help, against importing Aer", helping / importing, "×", at_most=1, detail=f"{helping:.2f} s"
    )
    with tempfile.TemporaryDirectory() as folder:
        _write_inputs(Path(folder))
        if not quick:
            first, second = (_run("demo", folder, "demo-cache").seconds for _ in range(2))
            yield Measurement(
                "demo, first run", first, "s", at_most=60, detail=f"{second:.1f} s the second time"
            )
        for number, use in enumerate(USES[:1] if quick else USES):
            if importlib.util.find_spec("torch") or not use.command.startswith("control"):
                yield from _measure_use(use, folder, f"cache-{number}")


def _measure_use(use: Use, folder: str, cache: str) -> Iterator[Measurement]:
    usual, large = (use.command.format(size) + " --seed 0 --json" for size in (use.usual, 10 * use.usual))
    first, second = (_run(usual, folder, cache) for _ in range(2))
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        called = best_time(lambda: main(usual.split()), 2)
    detail = f"first run {first.seconds:.1f} s; in a running Python {called:.2g} s; {_memory(second)}"
    yield Measurement(use.command.format(use.usual), second.seconds, "s", detail=detail)
    tenfold = _run(large, folder, cache)
    yield Measurement(use.command.format(10 * use.usual), tenfold.seconds, "s", detail=_memory(tenfold))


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
