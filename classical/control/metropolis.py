"""The dissertation's neural critic (§3.5): value iteration with Metropolis–Hastings path sampling.

Table 3.1 and Eq. 135 diverge as printed. Here a move is accepted with probability min(1, p), p includes the
critic's value at the path's end, the proposal is tuned, and there is no global test. The chain's mean is the
improved control, and the new value is −λ·log mean exp(−S/λ) over fresh paths around it.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats
from ..errors import InputError
from ..progress import progress
from .arrays import to_numpy
from .critic import Critic
from .fitting import Targets, fit_step, refit_offsets
from .layout import Layout
from .problem import Problem
from .rollout import roll_out, steering
from .starts import Starts
from .survey import survey
from .system import System
from .targets import Diverged, cost_to_go

NEURONS = 20
STARTS = 512
STEPS = 4
SWEEPS = 8
PATHS = 16
FITS = 4
ACCEPTANCE = 0.45

Action = Callable[[Tensor], Tensor]
"""Takes the velocities of paths in the directions of the inputs, (steps, paths, m). Gives S + J(end)."""


def temperature(problem: Problem) -> float:
    """λ, if the method applies."""
    if problem.temperature is None or problem.control_limits is not None:
        raise InputError(
            "The method 'dissertation' needs σσᵀ = λR⁻¹ for some λ > 0 (Eq. 56), and no control_limits. "
            "The default method needs neither."
        )
    return problem.temperature


def train(system: System, periods: Floats, rng: np.random.Generator) -> list[Critic]:
    """The critic after each iteration."""
    problem = system.problem
    clock = survey(system, problem.box, rng).clock
    layout = Layout(clock, problem.box, periods, np.zeros((1, 2), np.int64), 0, 5, (NEURONS,), 1)
    critic, starts = (
        Critic.zero(layout, system.B.float()).grown(layout, 2, rng),
        Starts(layout, problem.box, rng),
    )
    iterations = max(60, int(3 * clock.steps / STEPS))
    iterates: list[Critic] = []
    reach, damping = 1.0, 1e-2
    with progress("Training the critic", iterations) as advance, torch.no_grad():
        for iteration in range(iterations):
            states, times = starts.fresh(STARTS)
            targets, acceptance = _targets(system, critic, system.tensor(states), times, reach, rng)
            reach = min(reach * math.exp(acceptance - ACCEPTANCE), 4)
            if not iterates:
                size = float(targets.values.nan_to_num(0, 0, 0).std()) or 1.0
                critic = replace(critic, log_sizes=critic.log_sizes + math.log(size))
            targets = targets.tame(critic)
            if len(targets.times) < STARTS / 2:
                raise Diverged("most sampled paths blew up")
            evenly, fitted = critic.weights.new_ones((len(targets.times), 1)), critic
            for _ in range(FITS):
                fitted, damping = fit_step(fitted, targets, evenly, damping)
            share = 1 / max(1, (iteration - 0.7 * iterations) / 3)
            critic = critic.with_weights(critic.weights.lerp(fitted.weights, share))
            critic = refit_offsets(critic, targets, evenly[:, 0])
            iterates.append(critic)
            advance(1)
    return iterates


def _targets(
    system: System, critic: Critic, x: Tensor, times: Floats, reach: float, rng: np.random.Generator
) -> tuple[Targets, float]:
    windows = critic.layout.clock.windows(times, STEPS)
    lengths = np.diff(windows, axis=0)
    # Eq. 134: the chain sets out from the noise-free path under the critic's control.
    still = np.zeros((STEPS, 2, *x.shape))
    controls = roll_out(system, steering(system, critic, windows), x, windows, still).controls
    controls, acceptance = sample_paths(
        system, _action(system, critic, x, windows), controls, lengths, reach, rng
    )
    repeated = _action(system, critic, x.repeat(PATHS, 1), np.tile(windows, PATHS))
    return Targets(x, times, free_energy(system, repeated, controls, lengths, rng), None), acceptance


def _action(system: System, critic: Critic, x: Tensor, windows: Floats) -> Action:
    still = np.zeros((len(windows) - 1, 2, *x.shape))

    def action(velocities: Tensor) -> Tensor:
        paths = roll_out(system, lambda step, *_: (velocities[step], None), x, windows, still)
        return paths.costs.sum(0) + cost_to_go(system, critic, paths.states[-1], windows[-1])

    return action


def sample_paths(
    system: System,
    action: Action,
    velocities: Tensor,
    lengths: Floats,
    reach: float,
    rng: np.random.Generator,
    sweeps: int = SWEEPS,
) -> tuple[Tensor, float]:
    """Table 3.1: chains whose density is ∝ exp(−action/λ). Gives their means, and the acceptance."""
    heat, current = temperature(system.problem), action(velocities)
    per_length = system.tensor(np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0))[
        ..., None
    ]
    total, taken, burn_in = torch.zeros_like(velocities), 0, sweeps // 4
    for sweep in range(sweeps):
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
    return total / (sweeps - burn_in), taken / max(1, sweeps * int(np.count_nonzero(lengths)))


def free_energy(
    system: System, action: Action, controls: Tensor, lengths: Floats, rng: np.random.Generator
) -> Tensor:
    """Eq. 135, corrected: −λ·log ψ, by importance sampling around `controls`. `action` takes PATHS copies."""
    heat = temperature(system.problem)
    half = _noise(system, np.tile(lengths, PATHS // 2), rng)
    noise = system.tensor(np.concatenate([half, -half], axis=1))
    proposal_action = (system.effort(noise) * system.tensor(np.tile(lengths, PATHS))).sum(0)
    costs = (action(controls.repeat(1, PATHS, 1) + noise) - proposal_action).view(PATHS, -1)
    return -heat * (torch.logsumexp(-costs / heat, 0) - math.log(PATHS))


def _noise(system: System, lengths: Floats, rng: np.random.Generator) -> Floats:
    """σ·ΔW/Δt for steps of these lengths."""
    sigma = system.problem.sigma
    normal = rng.standard_normal((*lengths.shape, sigma.shape[1]))
    noise: Floats = normal @ sigma.T / np.sqrt(np.where(lengths > 0, lengths, np.inf))[..., None]
    return noise
