"""What the control suites share: timed training, and a policy's gap beside its own estimate of it."""

import importlib.util
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from classical.control import Policy, Problem, solve

from ..measurement import Measurement

SEEDS = 5
EXTRAS = {"torch": "control", "casadi": "bench", "pytorch_mppi": "bench"}


class Run(NamedTuple):
    """A policy, and the wall-clock time that it took to train."""

    policy: Policy
    seconds: float

    @property
    def own_gap(self) -> float:
        """The policy's estimate of its gap, in per cent."""
        assert self.policy.gap is not None
        return 100 * self.policy.gap.mean


def missing(*packages: str) -> list[Measurement]:
    """A row for each package that is not installed."""
    return [
        Measurement(package, None, detail=f'pip install ".[{EXTRAS[package]}]"')
        for package in packages
        if importlib.util.find_spec(package) is None
    ]


def train(problem: Problem, seeds: int, **options: Any) -> list[Run]:
    """One run of `solve` for each seed."""
    runs = []
    for seed in range(seeds):
        began = time.perf_counter()
        runs.append(Run(solve(problem, seed=seed, **options), time.perf_counter() - began))
        if runs[-1].policy.stopped == "interrupt":
            raise KeyboardInterrupt
    return runs


def worst(
    name: str, values: Sequence[float], unit: str, at_most: float | None, note: str = ""
) -> Measurement:
    """The largest of one figure for each seed."""
    by_seed = f"by seed: {', '.join(f'{value:.3g}' for value in values)}" if len(values) > 1 else "one seed"
    return Measurement(name, max(values), unit, at_most=at_most, detail=f"{by_seed}; {note}".rstrip("; "))


def training_time(name: str, runs: Sequence[Run], at_most: float | None) -> Measurement:
    """The seconds of the slowest seed."""
    return worst(f"{name}: training", [run.seconds for run in runs], "s", at_most)


def estimated_gap(name: str, runs: Sequence[Run], gaps: Sequence[float], source: str) -> Measurement:
    """`policy.gap` at the seed where it is worst. It may be off by a factor of 2, or by one point."""
    rows = []
    for run, gap in zip(runs, gaps, strict=True):
        low, high = min(gap / 2, gap - 1), max(2 * gap, gap + 1)
        error = max((gap - run.own_gap) / (gap - low), (run.own_gap - gap) / (high - gap))
        detail = f"against {gap:.3g}%, {source}"
        rows.append((error, Measurement(f"{name}: policy.gap", run.own_gap, "%", low, high, detail)))
    return max(rows, key=lambda pair: pair[0])[1]
