"""Tries the user's functions before training: are they finite, periodic, and true to their gradients?"""

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ...errors import InputError
from ..functions import UserFunction, gradients
from ..problem import Problem
from .scaling import SPACING, uniform
from .system import System

FINE_SPACING = 1e-4
"""The step of central differences for a smooth function, as a share of the box."""


def checked_system(problem: Problem, device: str = "cpu") -> System:
    """The problem's system. Functions with jumps, or that autograd cannot follow, get central differences."""
    system, rng, lines = System(problem, device), np.random.default_rng(0), 61
    x = system.tensor(uniform(problem.box, 1009, rng))
    for function, t in system.with_times(system.tensor(np.linspace(0, problem.horizon, len(x)))):
        # A barrier may overflow in a corner of the box, but not at a state where it is finite at other times.
        overflows = function(x, *t).isinf().reshape(len(x), -1).any(1, keepdim=True)
        tame = torch.where(overflows, x[overflows.int().argmin()], x)
        within = function.finite(tame, *t)[:lines]
        apart = function(tame[:lines], *(each[:lines] for each in t))
        if not torch.allclose(apart, within, rtol=1e-4, atol=1e-4 * float(within.abs().mean())):
            raise InputError(
                f"{function.name} gives one state different results in different batches. It must treat each "
                "row by itself, so check the axis of each sum or norm. Noise belongs in sigma."
            )
    start, end = system.tensor(uniform(problem.box, 2 * lines, rng)).view(2, lines, -1)
    for function, t in system.with_times(system.tensor(rng.uniform(0, problem.horizon, lines))):
        if problem.arrays == "numpy" or _is_rough(function, start, end, *t):
            function.spacing = FINE_SPACING * system.half_widths
            if _is_rough(function, start, end, *t):
                function.spacing, function.has_jumps = SPACING * system.half_widths, True
    return system


def find_periods(system: System) -> Floats:
    """Each state's period, or 0. Angles that the user has not named are found in any unit."""
    problem, rng = system.problem, np.random.default_rng(0)
    x = uniform(problem.box, 61, rng)
    times = system.tensor(rng.uniform(0, problem.horizon, len(x)))

    def changed_by(state: int, shift: float) -> list[str]:
        moved = system.tensor(x + shift * np.eye(problem.states)[state])
        functions = system.with_times(times)
        return [each.name for each, t in functions if not _alike(each(system.tensor(x), *t), each(moved, *t))]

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


def _alike(first: Tensor, second: Tensor) -> bool:
    first, second = first.nan_to_num(0, 0, 0), second.nan_to_num(0, 0, 0)
    return bool(((first - second).abs().amax(0) <= 1e-4 * first.std(0)).all())


def _is_rough(function: UserFunction, start: Tensor, end: Tensor, *t: Tensor) -> bool:
    """Integrates the gradient along lines. Zooming in on the worst piece tells a jump from a steep curve."""
    pieces, lines = 32, torch.arange(len(start), device=start.device)
    shares = torch.linspace(0, 1, pieces + 1, dtype=start.dtype, device=start.device)[:, None, None]
    times = [time.repeat(pieces + 1) for time in t]
    for zoom in range(3):
        points = start + shares * (end - start)
        x = points.flatten(0, 1)
        if zoom == 0:
            spread = function(x, *times).reshape(len(x), -1).std(0)
            # The outputs are summed, with unlike weights so that their jumps do not cancel.
            weights = (shares.new_tensor(range(1, len(spread) + 1)).sqrt() / spread).nan_to_num(0, 0, 0)
        try:
            with torch.enable_grad():
                total = function(x.requires_grad_(), *times).reshape(len(x), -1) @ weights
                slopes = gradients(total, [x])[0].view_as(points)
        except (InputError, RuntimeError):  # It left torch, or wrote over a value that autograd needs.
            return True
        explained = ((slopes[1:] + slopes[:-1]) * points.diff(dim=0)).sum(-1).nan_to_num(0, 0, 0) / 2
        missed = (total.view(pieces + 1, -1).diff(dim=0) - explained).abs().nan_to_num(0, 0, 0)
        if zoom == 1 and missed.sum() > 0.2 * explained.abs().sum() + 1e-6:
            return True
        worst = missed.argmax(0)
        start, end = points[worst, lines], points[worst + 1, lines]
    return bool(missed.max() > 0.01)
