"""Tries the user's functions before training: are they finite, periodic, and true to their gradients?"""

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats
from ..errors import InputError
from .arrays import to_numpy
from .survey import uniform
from .system import System, UserFunction, slope

BLUR = 0.04
"""A jump is spread over this share of the box."""


def check_finite(system: System, rng: np.random.Generator) -> None:
    """Raise `InputError` if a function of the problem is not finite at sampled states of its box."""
    problem = system.problem
    x = system.tensor(uniform(problem.box, 1009, rng))
    for function, t in system.functions(system.tensor(np.linspace(0, problem.horizon, len(x)))):
        function.finite(x, *t)


def find_periods(system: System, rng: np.random.Generator) -> Floats:
    """Each state's period, or 0. Angles that the user has not named are found in any unit."""
    problem = system.problem
    x = uniform(problem.box, 61, rng)
    times = system.tensor(rng.uniform(0, problem.horizon, len(x)))

    def changed_by(state: int, shift: float) -> list[str]:
        moved = system.tensor(x + shift * np.eye(problem.states)[state])
        return [
            function.name
            for function, t in system.functions(times)
            if not _alike(function(system.tensor(x), *t), function(moved, *t))
        ]

    periods = np.zeros(problem.states)
    for state, (low, high) in enumerate(problem.box):
        if state in problem.angles:
            if names := changed_by(state, 2 * np.pi):
                raise InputError(
                    f"State {state} is listed in angles, but {names[0]} changes when 2π is added to it. "
                    "Write it with sines and cosines, or take the state out of angles."
                )
            periods[state] = 2 * np.pi
        elif changed_by(state, (high - low) / np.e):
            likely = [period for period in (2 * np.pi, 360, high - low) if 0.1 < (high - low) / period < 10]
            periods[state] = next((period for period in likely if not changed_by(state, period)), 0)
    return periods


def blur_rough_functions(system: System, rng: np.random.Generator) -> None:
    """Give central differences to functions with jumps, or with parts that autograd cannot follow."""
    problem, lines = system.problem, 61
    ends = system.tensor(uniform(problem.box, 2 * lines, rng)).view(2, lines, -1)
    for function, t in system.functions(system.tensor(rng.uniform(0, problem.horizon, lines))):
        if _is_rough(function, ends[0], ends[1], *t):
            function.blur = system.tensor(BLUR * np.diff(problem.box)[:, 0] / 2)


def _alike(first: Tensor, second: Tensor) -> bool:
    spread = first.std(0)
    return bool(((first - second).abs().amax(0) <= 1e-4 * spread).all())


def _is_rough(function: UserFunction, start: Tensor, end: Tensor, *t: Tensor) -> bool:
    """Integrates the gradient along lines. Zooming in on the worst piece tells a jump from a steep curve."""
    pieces = 32
    shares = torch.linspace(0, 1, pieces + 1, dtype=start.dtype, device=start.device)[:, None, None]
    lines = torch.arange(len(start), device=start.device)
    for zoom in range(3):
        points = start + shares * (end - start)
        x, times = points.flatten(0, 1).requires_grad_(), [time.repeat(pieces + 1) for time in t]
        outputs = function(x.detach(), *times).reshape(len(x), -1)
        if not zoom:
            spread = outputs.std(0)
            weights = (
                torch.where(spread > 0, 1 / spread, 0) * (1 + shares.new_tensor(range(len(spread)))).sqrt()
            )
        try:
            gradients = slope(function(x, *times).reshape(len(x), -1) @ weights, x).view_as(points)
        except (InputError, RuntimeError):  # It left torch, or wrote over a value that autograd needs.
            return True
        explained = ((gradients[1:] + gradients[:-1]) * points.diff(dim=0)).sum(-1) / 2
        missed = ((outputs @ weights).view(pieces + 1, -1).diff(dim=0) - explained).abs()
        if zoom == 1 and not to_numpy(missed.sum() <= 0.2 * explained.abs().sum() + 1e-6):
            return True
        worst = missed.argmax(0)
        start, end = points[worst, lines], points[worst + 1, lines]
    return not bool(missed.max() < 0.01)
