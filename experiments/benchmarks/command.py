"""`bench`: runs suites of measurements."""

import importlib
import os
import pkgutil
import platform
from collections.abc import Sequence
from typing import Annotated

from classical.arguments import flag, listed
from classical.checks import one_of
from classical.progress import progress

from ..commands import Argument, Flag, command, kinds
from . import suites as suite_modules
from .result import BenchmarkResult


def suite_names() -> list[str]:
    """The modules of `suites`, apart from their private helpers."""
    return [module.name for module in pkgutil.iter_modules(suite_modules.__path__) if module.name[0] != "_"]


@command()
def bench(
    suites: Annotated[
        str | Sequence[str],
        Argument("[SUITE]...", f"Of {', '.join(suite_names())}. Default: all.", kinds.names),
    ] = (),
    *,
    quick: Annotated[bool, Flag("Small sizes and few seeds: a check, not a measurement.")] = False,
) -> BenchmarkResult:
    """Measure speed and quality beside the alternatives.

    >>> list(bench("course", quick=True).measurements)
    ['course']
    """
    quick = flag("quick", quick)
    suites = [suites] if isinstance(suites, str) else listed("suites", suites, "['games']")
    names = [one_of("suite", name, suite_names()) for name in suites or suite_names()]
    measurements = {}
    with progress("Benchmarks", len(names)) as advance:
        for name in names:
            measurements[name] = list(
                importlib.import_module(f"{suite_modules.__name__}.{name}").measure(quick)
            )
            advance(1)
    machine = f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores"
    return BenchmarkResult(
        settings={"suites": names, "quick": quick, "machine": machine}, measurements=measurements
    )
