"""Learning curves and cumulative regret, with Student's 95% intervals over seeds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from classical.checks import Floats, Ints
from classical.storage import plain_data

BY_EPISODE = ("returns", "steps")
EPISODES, REGRET = "episodes", "regret"
MAX_POINTS = 100

TaskCurves: TypeAlias = Mapping[str, Sequence[Any]]
"""One task's `episodes`, and by name the mean of a figure over the block that ends at each of them."""


class Curve(NamedTuple):
    """A mean over `seeds` tasks, and its interval, at each of `episodes`. One seed gives no finite ends."""

    episodes: Ints
    seeds: int
    mean: Floats
    low: Floats
    high: Floats


def task_curves(data: Mapping[str, Any]) -> TaskCurves | None:
    """From a result's `--json`, if it has a return and a length for each episode."""
    if not all(isinstance(data.get(name), list) for name in BY_EPISODE):
        return None
    ends = _block_ends(len(data["returns"]))
    sizes = np.diff(ends, prepend=0)
    means = {name: np.add.reduceat(np.array(data[name], float), ends - sizes) / sizes for name in BY_EPISODE}
    curves: TaskCurves = plain_data({EPISODES: ends, **means})
    return curves


def _block_ends(episodes: int) -> Ints:
    """Blocks grow steadily from one episode, because most learning is early."""
    blocks = np.arange(1, min(episodes, MAX_POINTS) + 1)
    return blocks + (episodes - len(blocks)) * blocks**2 // len(blocks) ** 2


def with_regret(curves: TaskCurves, optimum: float) -> TaskCurves:
    """Add the cumulative regret: the sum, over the episodes so far, of `optimum` minus the return."""
    sizes = np.diff(curves[EPISODES], prepend=0)
    return {**curves, REGRET: plain_data(np.cumsum(sizes * (optimum - np.array(curves["returns"], float))))}


def mean_curves(tasks: Sequence[TaskCurves]) -> dict[str, Curve]:
    """Each curve over the tasks of one point of the grid."""
    from scipy.special import stdtrit

    curves = {}
    for name in (*BY_EPISODE, REGRET):
        if seeds := len(values := np.array([task[name] for task in tasks if name in task], float)):
            mean, margin = values.mean(axis=0), np.inf
            if seeds > 1:
                margin = stdtrit(seeds - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(seeds)
            curves[name] = Curve(np.array(tasks[0][EPISODES]), seeds, mean, mean - margin, mean + margin)
    return curves
