"""Fits a policy to a controller that is asked only now and then, and keeps its control in between.

The best such control is close to the mean of the optimal control over the hold. Along an optimal path ∇J
drifts by −∇Q − (∂f/∂x)ᵀ∇J, so its mean is nearly linear in ∇J and the state, however sharp J itself is.
"""

import math

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats, positive_number
from ..errors import InputError
from ..statistics import Estimate
from .arrays import to_numpy
from .assessing import run_trial
from .clock import CLOSING, STEP
from .critic import Critic
from .problem import Problem
from .rollout import draw_kicks, roll_out, steering
from .starts import Starts
from .survey import uniform
from .system import System, torch_settings

PATHS, FRESH = 768, 1536
FINENESS = 2
SHRINKAGE = 1e-6
MAX_PERIODS = 20_000
BATCH_NUMBERS = 2e6


def checked_hold(hold: float, horizon: float) -> float:
    """The hold, if it is neither too short nor longer than the horizon."""
    hold, shortest = positive_number("hold", hold), horizon / MAX_PERIODS
    if not shortest <= hold <= horizon:
        raise InputError(f"hold must be from {shortest:g} to the horizon, {horizon:g}, not {hold:g}.")
    return hold


def total_excess(unheld: Estimate | None, lost_by_holding: Estimate | None) -> Estimate | None:
    """A held policy's cost above the optimum, where both parts are known."""
    if unheld is None or lost_by_holding is None:
        return None
    return Estimate(unheld.mean + lost_by_holding.mean, unheld.margin + lost_by_holding.margin)


def fit_lead(problem: Problem, critic: Critic, hold: float, seed: int) -> Floats:
    """The weights with which `Critic.held_gradient` gives the mean of ∇J over the next `hold`."""
    system = System(problem)
    on_torch = critic.moved(system.tensor(critic.weights))
    with torch_settings():
        return _fit(system, on_torch, hold, np.random.default_rng(seed))


def _fit(system: System, critic: Critic, hold: float, rng: np.random.Generator) -> Floats:
    layout = critic.layout
    trial = run_trial(system, critic, uniform(system.problem.box, PATHS, rng), rng, layout.clock.fineness)
    anywhere = Starts(layout, system.problem.box, rng).fresh(FRESH)
    states, times = (np.concatenate(parts) for parts in zip((trial.x, trial.times), anywhere, strict=True))
    x, moment = system.tensor(states), critic.at(times)
    features = critic.features(x, moment)
    gradient, units = critic.gradient_at(x, moment), critic.maps.scales / moment.size[:, None]
    changes = to_numpy((_mean_gradient(system, critic, x, times, hold, rng) - gradient) * units)
    slopes = to_numpy(gradient * units)
    inputs = np.c_[to_numpy(features.z), slopes]
    # Errors are relative, so that the valleys, where paths spend their time, are accurate.
    trust = 1 / (0.3 + np.linalg.norm(slopes, axis=1, keepdims=True))
    design = (inputs[:, :, None] * to_numpy(moment.basis)[:, None]).reshape(len(x), -1) * trust
    is_usable = np.isfinite(design).all(1) & np.isfinite(changes).all(1)
    design, changes = design[is_usable], (changes * trust)[is_usable]
    gram = design.T @ design + SHRINKAGE * len(design) * np.eye(design.shape[1])
    lead = np.linalg.solve(gram, design.T @ changes).reshape(inputs.shape[1], layout.knots, -1)
    # Back to the problem's own units. The splines sum to 1, so the identity adds ∇J itself.
    count = len(layout.region)
    lead[-count:] = (lead[-count:] + np.eye(count)[:, None]) * layout.scales[:, None, None]
    return (lead / layout.scales).reshape(len(lead), -1)


def _mean_gradient(
    system: System, critic: Critic, x: Tensor, times: Floats, hold: float, rng: np.random.Generator
) -> Tensor:
    """∇J, averaged over the hold and over a mirrored pair of the critic's own paths."""
    clock = critic.layout.clock
    most_steps = FINENESS / STEP * (clock.rate * hold + CLOSING * math.log1p(hold / clock.layer))
    windows = np.minimum(clock.windows(times, math.ceil(most_steps) + 1, FINENESS), times + hold)
    batches = math.ceil(windows.size * x.shape[1] / BATCH_NUMBERS)
    parts = zip(x.tensor_split(batches), np.array_split(windows, batches, axis=1), strict=True)
    return torch.cat([_mean_over(system, critic, *part, rng) for part in parts])


def _mean_over(
    system: System, critic: Critic, x: Tensor, windows: Floats, rng: np.random.Generator
) -> Tensor:
    steer = steering(system, critic, windows, copies=2)
    gradients: dict[int, Tensor] = {}

    def watch(step: int, start: Tensor, midpoint: Tensor) -> tuple[Tensor, Tensor | None]:
        control, gradient = steer(step, start, midpoint)
        assert gradient is not None
        gradients[step] = gradient
        return control, None

    paired = np.tile(windows, 2)
    roll_out(system, watch, x.repeat(2, 1), paired, draw_kicks(system, paired, rng, mirrored=True))
    shares = system.tensor(np.diff(paired, axis=0) / (paired[-1] - paired[0]))
    means = (torch.stack([*gradients.values()]) * shares[..., None]).sum(0)
    return means.view(2, *x.shape).mean(0)
