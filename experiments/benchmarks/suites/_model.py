"""A control problem that is written once, and evaluated with torch, NumPy or CasADi."""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from classical.checks import Floats
from classical.control import Controller, Problem

GRAVITY = 9.81
TURN = (-math.pi, math.pi)

Formula = Callable[[Any, Any, Any], Any]
"""Takes the list of the state's components, the time, and a module with sin, cos, exp and so on."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """The arguments of `Problem`, with formulas for its functions. Vectors and matrices are nested lists."""

    name: str
    drift: Formula
    running_cost: Formula
    terminal_cost: Formula
    B: Formula | Sequence[Sequence[float]] | Floats
    sigma: Formula | ArrayLike
    R: Sequence[float]
    """The diagonal."""
    horizon: float
    box: Sequence[tuple[float, float]]
    start: Sequence[float]
    control_limits: Sequence[tuple[float, float]] | None = None
    arrays: Literal["torch", "numpy"] = "torch"
    least_cost: Callable[[Floats], float] | None = None
    """A closed form for the optimal cost from a state: without noise, unless `optimal` is set."""
    optimal: Controller | None = None
    """The optimal control under noise, where it is known."""

    def problem(self) -> Problem:
        """The problem to give to `solve`."""
        terminal_cost = self._batched(self.terminal_cost)
        return Problem(
            drift=self._batched(self.drift),
            running_cost=self._batched(self.running_cost),
            terminal_cost=lambda x: terminal_cost(x, 0 * x[:, 0] + self.horizon),
            B=self._batched(self.B) if callable(self.B) else self.B,
            sigma=self._batched(self.sigma) if callable(self.sigma) else self.sigma,
            R=self.R,
            horizon=self.horizon,
            box=self.box,
            start=self.start,
            control_limits=self.control_limits,
            arrays=self.arrays,
            name=self.name,
        )

    def random_states(self, count: int) -> Floats:
        """Uniform draws from the box, (count, n). They are the same at every call."""
        low, high = np.transpose(self.box)
        return np.random.default_rng(0).uniform(low, high, (count, len(low)))

    def _batched(self, formula: Formula) -> Callable[[Any, Any], Any]:
        maths = importlib.import_module(self.arrays)

        def stacked(entry: Any, t: Any) -> Any:
            if isinstance(entry, list):
                return maths.stack([stacked(part, t) for part in entry], 1)
            return maths.full_like(t, entry) if isinstance(entry, int | float) else entry

        return lambda x, t: stacked(formula(list(x.T), t, maths), t)


def squares(weights: Sequence[float], x: Sequence[Any]) -> Any:
    """A weighted sum of squares."""
    return sum(weight * component**2 for weight, component in zip(weights, x, strict=True))
