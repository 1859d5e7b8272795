"""A copy of the critic, fitted to the costs of whole paths alone. It gives values, and never the control."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from ..checks import Floats
from ..statistics import estimate
from .arrays import like, to_numpy
from .assessing import Trial, levels
from .critic import Critic
from .fitting import Targets, fit_step, refit_offsets
from .rollout import legs, steering
from .survey import uniform
from .system import System

GOOD_ENOUGH = 0.015
"""If single paths from the box cost within this share of the critic's value, there is nothing left to fit."""
WANTED_NOISE, MAX_COPIES = 0.02, 10
STARTS_PER_WEIGHT, MIN_STARTS_PER_WEIGHT = 8, 2
MAX_WORK = 3.3e7
"""Paths times steps times states."""
STEPS, COHORTS, VISITS, ENDS = 200, 24, 2000, 500
MAX_FITS, SETTLED = 6, 0.02
HELD_OUT = 0.15


class Samples(NamedTuple):
    """Monte Carlo estimates of the cost-to-go at some states and times."""

    x: Floats
    times: Floats
    values: Floats
    copies: Floats
    """How many paths each value is worth."""


def appraiser(system: System, critic: Critic, trials: list[Trial], rng: np.random.Generator) -> Critic:
    """The refitted copy, or `critic` itself where that is as good or enough paths would take too long."""
    layout = critic.layout
    scatter = _scatter(system, critic, _visits(trials[0], slice(-len(trials[0].costs), None)))
    grid = layout.clock.grid(max(1, STEPS / layout.clock.steps))
    affordable = int(MAX_WORK / (len(grid) * len(layout.region)))
    starts = min(STARTS_PER_WEIGHT * layout.parameters, affordable)
    if not layout.hidden or not scatter > GOOD_ENOUGH or starts < MIN_STARTS_PER_WEIGHT * layout.parameters:
        return critic
    copies = int(np.clip((scatter / WANTED_NOISE) ** 2, 1, min(MAX_COPIES, affordable // starts)))
    visits = [_visits(trial, slice(VISITS)) for trial in trials]
    parts = [_whole_paths(system, critic, grid, starts, copies, rng), _ends(system, copies, rng), *visits]
    samples = Samples(*map(np.concatenate, zip(*parts, strict=True)))
    return _refitted(system, critic, samples, rng) if np.isfinite(samples.values).all() else critic


def _refitted(system: System, critic: Critic, samples: Samples, rng: np.random.Generator) -> Critic:
    """The fit that does best on samples that it did not see, if its gain there is beyond chance."""
    trust = np.sqrt(samples.copies) / levels(system, critic, samples.x, samples.times)
    targets = Targets(system.tensor(samples.x), samples.times, system.tensor(samples.values), None)

    def misfits(candidate: Critic) -> Floats:
        squares: Floats = (
            to_numpy(candidate.value_at(targets.x, targets.times) - targets.values) * trust
        ) ** 2
        return squares

    unseen = (rng.random(len(trust)) < HELD_OUT) & (samples.times < system.problem.horizon)
    first = misfits(critic)
    emphasis = like(trust / np.sqrt(first.mean()), critic.maps.scales) * critic.at(samples.times).size
    keep = torch.as_tensor(~unseen, device=system.device)
    seen, emphasis, least = targets.where(keep), emphasis[keep, None].float(), first[unseen].mean()
    best = fitted = critic
    for _ in range(MAX_FITS):
        fitted = refit_offsets(fit_step(fitted, seen, emphasis, 0.0)[0], seen, emphasis[:, 0])
        misfit = misfits(fitted)[unseen].mean()
        is_settled = abs(misfit / least - 1) < SETTLED
        if misfit < least:
            best, least = fitted, misfit
        if is_settled:
            break
    gain = estimate((first - misfits(best))[unseen])
    return best if gain.mean > gain.margin else critic


def _scatter(system: System, critic: Critic, samples: Samples) -> float:
    """The relative difference between costs and the critic's values, as a root mean square."""
    errors = to_numpy(critic.value_at(system.tensor(samples.x), samples.times)) - samples.values
    return float(np.sqrt(np.mean((errors / levels(system, critic, samples.x, samples.times)) ** 2)))


def _visits(trial: Trial, rows: slice) -> Samples:
    """States along the policy's own paths. The last rows are their starts."""
    x, times, values = (part[rows] for part in (trial.x, trial.times, trial.costs_to_go))
    return Samples(x, times, values, np.ones(len(x)))


def _ends(system: System, copies: int, rng: np.random.Generator) -> Samples:
    x = uniform(system.problem.box, ENDS, rng)
    values = to_numpy(system.terminal_cost(system.tensor(x)))
    return Samples(x, np.full(ENDS, system.problem.horizon), values, np.full(ENDS, copies))


def _whole_paths(
    system: System, critic: Critic, grid: Floats, starts: int, copies: int, rng: np.random.Generator
) -> Samples:
    """Paths from all over the box. A third set out at time 0, and the others join them in cohorts."""
    positions = critic.layout.clock.position(grid[-1] - grid)
    places = np.interp(np.linspace(-1, 0, COHORTS + 1), -positions, np.arange(len(grid)))
    cuts = np.unique(places.round().astype(int))
    counts = [starts // 3, *[2 * starts // 3 // (len(cuts) - 2)] * (len(cuts) - 2)]
    states = uniform(system.problem.box, sum(counts), rng)
    cohorts = system.tensor(states.repeat(copies, 0)).split([copies * count for count in counts])
    x, costs = cohorts[0][:0], np.zeros(len(states) * copies)
    for (first, last), cohort in zip(pairwise(cuts), cohorts, strict=True):
        x = torch.cat([x, cohort])
        for _, leg in legs(system, partial(steering, system, critic), x, grid[first : last + 1], rng):
            costs[: len(x)] += to_numpy((leg.costs - leg.luck).sum(0))
        x = leg.states[-1]
    costs += to_numpy(system.terminal_cost(x))
    values = costs.reshape(-1, copies).mean(1)
    return Samples(states, grid[cuts[:-1]].repeat(counts), values, np.full(len(values), copies))
