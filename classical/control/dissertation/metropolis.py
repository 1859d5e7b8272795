"""The dissertation's neural critic (§3.5): value iteration with Metropolis–Hastings path sampling.

Table 3.1 and Eq. 135 diverge as printed. Here a move is accepted with probability min(1, p), p includes the
critic's value at the path's end, the proposal is tuned, and there is no global test. The chain's mean is the
improved control, and the new value is −λ·log mean exp(−S/λ) over fresh paths around it. Eq. 136's fit is
weighted towards low values, and the part of J that depends on time alone is fitted last to whole paths.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...checks import Floats
from ...errors import InputError
from ..arrays import Array, to_numpy
from ..core.deadline import Deadline
from ..core.features import StateFeatures, TimeFeatures
from ..core.rollout import brownian_increments, critic_controls, half_steps, roll_out
from ..core.scaling import Clock, uniform
from ..core.system import System
from ..errors import Diverged
from ..problem import Problem
from .critic import SigmoidCritic

STARTS = 512
STEPS = 4
SWEEPS = 8
PATHS = 16
ACCEPTANCE = 0.45

Action = Callable[[Tensor], Tensor]
"""Takes the velocities of paths in the directions of the inputs, (steps, paths, m). Gives S + J(end)."""


def temperature(problem: Problem) -> float:
    """λ, if the method applies."""
    if problem.temperature is None or callable(problem.B) or problem.control_limits is not None:
        raise InputError(
            "The method 'dissertation' needs σσᵀ = λR⁻¹ for some λ > 0 (Eq. 56), a constant B and σ, "
            "and no control_limits. The default method needs none of these."
        )
    return problem.temperature


def train(
    system: System, clock: Clock, states: StateFeatures, rng: Generator, deadline: Deadline
) -> Iterator[SigmoidCritic]:
    """The critic after each iteration."""
    critic = SigmoidCritic.zero(states, TimeFeatures(clock.horizon, clock.terminal_layer), rng)
    iterations, reach = max(60, 3 * len(grid := clock.grid()) // STEPS), 1.0
    for iteration in range(iterations):
        # Each window spans a few steps of the grid, from anywhere on it, and stops at the horizon.
        x = uniform(system.problem.box, STARTS, rng)
        places = rng.uniform(-STEPS, len(grid) - 1, STARTS).clip(0)
        windows = np.interp(places + np.arange(STEPS + 1)[:, None], np.arange(len(grid)), grid)
        values, acceptance = _targets(system, critic, system.tensor(x), windows, reach, rng)
        reach, is_finite = min(reach * math.exp(acceptance - ACCEPTANCE), 4), np.isfinite(values)
        if is_finite.mean() < 0.5:
            raise Diverged("most sampled paths blew up")
        if iteration == 0:
            critic = replace(critic, unit=float(values[is_finite].std()) or 1.0)
        # The last iterations are averaged, to take out the noise of sampling.
        share = 1 / max(1, (iteration - 0.7 * iterations) / 3)
        yield (critic := critic.fitted(x[is_finite], windows[0, is_finite], values[is_finite], share))
        if deadline.has_passed:
            break
    yield _with_true_offset(system, critic, grid, rng)


def _with_true_offset(system: System, critic: SigmoidCritic, grid: Floats, rng: Generator) -> SigmoidCritic:
    """The windows' small errors add up to a shift of J, which the costs of whole paths show."""
    x, times = system.tensor(uniform(system.problem.box, STARTS, rng)), system.tensor(grid).tile(STARTS, 1).T
    controls = critic_controls(system, critic, half_steps(times))
    paths = roll_out(system, controls, x, times, brownian_increments(system, times, rng))
    errors = to_numpy(paths.costs_to_go) - list(map(critic.value, map(to_numpy, paths.states), grid.tolist()))
    return critic.shifted(grid, np.nan_to_num(np.nanmedian(errors, axis=1)))


def _targets(
    system: System, critic: SigmoidCritic, x: Tensor, windows: Floats, reach: float, rng: Generator
) -> tuple[Floats, float]:
    """New values at the states `x`, and the chains' acceptance."""
    lengths, times = np.diff(windows, axis=0), system.tensor(windows)
    # Eq. 134: the chain sets out from the noise-free path under the critic's control.
    controls = roll_out(system, critic_controls(system, critic, half_steps(times)), x, times, None).controls
    action = _action(system, critic, x, windows)
    controls, acceptance = sample_paths(system, action, controls, lengths, reach, rng)
    repeated = _action(system, critic, x.repeat(PATHS, 1), np.tile(windows, PATHS))
    return to_numpy(free_energy(system, repeated, controls, lengths, rng)), acceptance


def _action(system: System, critic: SigmoidCritic, x: Tensor, windows: Floats) -> Action:
    times = system.tensor(windows)

    def action(velocities: Tensor) -> Tensor:
        paths = roll_out(system, lambda half_step, _: velocities[half_step // 2], x, times, None, held=True)
        later = system.tensor(critic.value(to_numpy(paths.states[-1]), windows[-1]))
        return paths.costs[:-1].sum(0) + later.where(times[-1] < system.problem.horizon, paths.costs[-1])

    return action


def sample_paths(
    system: System, action: Action, velocities: Tensor, lengths: Floats, reach: float, rng: Generator
) -> tuple[Tensor, float]:
    """Table 3.1: chains whose density is ∝ exp(−action/λ). Gives their means, and the acceptance."""
    heat, current = temperature(system.problem), action(velocities)
    per_length = system.tensor(1 / np.where(lengths > 0, lengths, np.inf))[..., None]
    total, taken, burn_in = torch.zeros_like(velocities), 0, SWEEPS // 4
    for sweep in range(SWEEPS):
        for step, length in enumerate(lengths):
            # One point of the path moves, so the step before it and the step after it change.
            move = system.tensor(reach * _noise(system, length, rng) * length[:, None])
            proposal = velocities.clone()
            proposal[step] += move * per_length[step]
            proposal[step + 1 : step + 2] -= move * per_length[step + 1 : step + 2]
            proposed = action(proposal)
            accepted = system.tensor(rng.random(len(length))) < ((current - proposed) / heat).exp()
            velocities = torch.where(accepted[:, None], proposal, velocities)
            current = torch.where(accepted, proposed, current)
            taken += int(to_numpy(accepted)[length > 0].sum())
        if sweep >= burn_in:
            total += velocities
    return total / (SWEEPS - burn_in), taken / max(1, SWEEPS * int(np.count_nonzero(lengths)))


def free_energy(system: System, action: Action, controls: Tensor, lengths: Floats, rng: Generator) -> Tensor:
    """Eq. 135, corrected: −λ·log ψ, by importance sampling around `controls`. `action` takes PATHS copies."""
    heat = temperature(system.problem)
    half = _noise(system, np.tile(lengths, PATHS // 2), rng)
    noise = system.tensor(np.concatenate([half, -half], axis=1))
    proposal_action = (system.effort(noise) * system.tensor(np.tile(lengths, PATHS))).sum(0)
    costs = (action(controls.repeat(1, PATHS, 1) + noise) - proposal_action).view(PATHS, -1)
    return -heat * (torch.logsumexp(-costs / heat, 0) - math.log(PATHS))


def _noise(system: System, lengths: Floats, rng: Generator) -> Array:
    """σ·ΔW/Δt for steps of these lengths."""
    sigma = np.asarray(system.problem.sigma)
    normal = rng.standard_normal((*lengths.shape, sigma.shape[1]))
    return normal @ sigma.T / np.sqrt(np.where(lengths > 0, lengths, np.inf))[..., None]
