"""How good a critic's policy is, judged from its own paths and with no reference solution."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from ..checks import Floats
from ..statistics import Estimate, estimate
from .arrays import to_numpy
from .critic import Critic
from .fitting import Targets, refit_offsets
from .rollout import legs, steering
from .system import System
from .targets import window_targets

VISITS = 6
"""How many of each path's states are kept."""
EXAMINED = 384
REPEATS = 12
BATCH = 768


class Trial(NamedTuple):
    """Whole paths under a policy, and a random sample of the states along them."""

    costs: Floats
    efforts: Floats
    x: Floats
    times: Floats
    costs_to_go: Floats
    durations: Floats
    """The mean over random visits of any quantity times this is its integral over time."""

    @property
    def escaped(self) -> float:
        """The share of paths that blew up."""
        return float(1 - np.isfinite(self.costs).mean())

    @property
    def stake(self) -> float:
        """The control effort and the spread of costs together."""
        return float(self.efforts.mean() + np.subtract(*np.quantile(self.costs, [0.75, 0.25])) / 2)


def run_trial(
    system: System, critic: Critic, starts: Floats, rng: np.random.Generator, fineness: float
) -> Trial:
    """Run the critic's policy from `starts`, (paths, n), to the horizon, and sample states on the way."""
    grid = critic.layout.clock.grid(fineness)
    lengths, count = np.diff(grid), len(starts)
    chances = critic.layout.clock.importance(grid)
    # The last visits are the starts themselves, which pin the value at time 0.
    steps = np.pad(rng.choice(len(lengths), VISITS * count, p=chances), (0, count))
    paths = np.tile(np.arange(count), VISITS + 1)
    x, spent_before = np.empty((len(steps), starts.shape[1])), np.empty(len(steps))
    spent, efforts = np.zeros(count), np.zeros(count)
    for first, leg in legs(system, partial(steering, system, critic), system.tensor(starts), grid, rng):
        totals = np.cumsum([spent, *to_numpy(leg.costs - leg.luck)], axis=0)
        here = (first <= steps) & (steps < first + len(leg.costs))
        visits = steps[here] - first, paths[here]
        x[here], spent_before[here] = to_numpy(torch.stack(leg.states))[visits], totals[visits]
        spent = totals[-1]
        efforts += lengths[first : first + len(leg.costs)] @ to_numpy(system.effort(leg.controls))
    costs = spent + to_numpy(system.terminal_cost(leg.states[-1]))
    return Trial(costs, efforts, x, grid[steps], costs[paths] - spent_before, (lengths / chances)[steps])


def estimate_excess(system: System, critic: Critic, trial: Trial, rng: np.random.Generator) -> Estimate:
    """E∫½(u − u′)ᵀR(u − u′) dt, where u′ is the control of one more step of policy iteration.

    Near the optimum u′ is far closer to it than u is, so this is the policy's excess cost. Only independent
    estimates of u′ are multiplied, so that their noise adds nothing to the mean.
    """
    clock, repeats = critic.layout.clock, REPEATS if system.diffusion.any() else 2
    samples = []
    for visits in np.arange(EXAMINED).reshape(-1, BATCH // repeats):
        x, times = np.tile(trial.x[visits], (repeats, 1)), np.tile(trial.times[visits], repeats)
        windows = clock.windows(times, int(2 * clock.window * clock.fineness), clock.fineness)
        targets, _ = window_targets(system, critic, x, windows, 1, rng)
        own = system.law(critic.gradient_at(targets.x, critic.at(times)))
        errors = (own - system.law(targets.gradients)).view(repeats, len(visits), -1)
        products = (system.effort(errors.sum(0)) - system.effort(errors).sum(0)) / (repeats * (repeats - 1))
        samples.append(to_numpy(products) * trial.durations[visits])
    terms = np.concatenate(samples)
    return estimate(terms) if np.isfinite(terms).all() else Estimate(math.inf, 0.0)


def levels(system: System, critic: Critic, x: Floats, times: Floats) -> Floats:
    """What an error of the value is relative to: the value's own size, kept away from zero."""
    sizes, values = to_numpy(critic.at(times).size), abs(to_numpy(critic.value_at(system.tensor(x), times)))
    kept_away: Floats = values + 0.05 * sizes * np.mean(values / sizes)
    return kept_away


def calibrated(system: System, critic: Critic, trials: list[Trial], rng: np.random.Generator) -> Critic:
    """Windows let the value drift by a function of time. Whole paths set that right."""
    # Few paths from the box are in the valleys of J at early times, so more set out from there.
    valleys = trials[0].x[: len(trials[0].costs) // 2]
    extra = run_trial(system, critic, valleys, rng, critic.layout.clock.finest)
    visits = [(trial.x, trial.times, trial.costs_to_go) for trial in (*trials, extra) if not trial.escaped]
    x, times, costs_to_go = map(np.concatenate, zip(*visits, strict=True))
    targets, moment = Targets(system.tensor(x), times, system.tensor(costs_to_go), None), critic.at(times)
    # Where J is flat it is near its least, and an offset matters most.
    steepness = (critic.gradient_at(targets.x, moment) * critic.maps.scales).norm(dim=1) / moment.size
    return refit_offsets(critic, targets, 1 / (0.05 + steepness))
