"""What every critic of one problem is compared with: plans, and the cost of tracking them under noise."""

import warnings

import numpy as np
import torch

from ...checks import Floats
from ..arrays import Array, to_numpy
from ..core.deadline import Deadline
from ..core.features import StateFeatures, TimeFeatures
from ..core.probing import find_periods
from ..core.rollout import Controls, Rollout, brownian_increments, roll_out
from ..core.scaling import uniform
from ..core.system import System
from ..errors import Diverged
from ..problem import Problem
from .ilqr import Plans, joined, tracking
from .local_models import LocalModels
from .plans import Planner
from .settings import SETTINGS


class Validation:
    """Plans on fine steps: the first from the start, and the rest from states that no critic is fitted to."""

    def __init__(self, planner: Planner, deadline: Deadline) -> None:
        self.planner, self.system, self.seed = planner, planner.system, int(planner.rng.integers(2**63))
        problem, self.periods = planner.system.problem, find_periods(planner.system)
        self.models = LocalModels(self.system, plans := _test_plans(planner, deadline.part(0.4)))
        self.grid: Floats = to_numpy(plans.times[:, 0])
        running = self.system.running_cost(plans.states.flatten(0, 1), plans.times.flatten())
        self.least_rate = float(running.min())
        self.floor = self.least_rate * problem.horizon + float(plans.costs_to_go[-1].min())
        """The part of every cost from time 0 that no control avoids. Shares of the cost leave it out."""
        self.typical_cost = float((self.models.values[0] - self.floor).median()) + 1e-100
        stopwatch, controls = Deadline(), tracking(self.system, plans, self.models.K, plans.controls[:, None])
        tracked = self.run(controls, plans.states[0].repeat(SETTINGS.copies, 1), self.grid, held=True)
        self.seconds_per_run, visited = stopwatch.elapsed, torch.cat(tracked.states)
        seconds = SETTINGS.assessment_runs * self.seconds_per_run
        windows = [share for share in SETTINGS.test_windows if deadline.allows(share * seconds)]
        self.windows = windows or [SETTINGS.test_windows[-1]]
        """The shares of a path over which there is time to measure the excess."""
        self.tracking_costs = total_costs(tracked).reshape(SETTINGS.copies, -1)
        # What the noise adds to each plan, or saves it by luck, beside what is at stake without noise.
        saved = plans.costs - self.system.tensor(self.tracking_costs.mean(0))
        added = (self.models.values[0] - plans.costs).maximum(saved)
        at_stake = (planner.idle_costs(plans.states[0]) - plans.costs).minimum(plans.costs - self.floor)
        shares = added / (added + at_stake.abs())
        typical, has_few_plans = float(shares.nanmedian()), planner.affordable < SETTINGS.plans_for_ridges
        self.needs_paths = typical > SETTINGS.strong_noise and has_few_plans
        """Whether the noise is so strong, and the states so many, that plans can teach a critic little."""
        is_strong_at_start = problem.start is not None and shares[0] > SETTINGS.strong_noise
        self.is_noise_weak = not (typical > SETTINGS.weak_noise or is_strong_at_start)
        self.visited: Floats = to_numpy(visited[visited.isfinite().all(1)])
        self.region = _widened(problem, self.periods, self.visited, to_numpy(plans.states))
        self.is_nonnegative = self.floor >= 0 and _has_no_rewards(self.system, self.region)
        self.states = StateFeatures.create(self.region, self.periods)
        self.time = TimeFeatures(problem.horizon, planner.clock.terminal_layer)

    @property
    def has_many_plans(self) -> bool:
        """Whether plans can cover the box."""
        return self.planner.affordable >= SETTINGS.many_guesses

    @property
    def suits_an_actor(self) -> bool:
        """Whether plans can teach the control all over the box, and some of them meet a limit."""
        bounds, controls = self.system.limits.bounds, self.models.plans.controls[..., None]
        is_limited = bounds is not None and bool((controls == bounds).any())
        return is_limited and self.is_noise_weak and self.has_many_plans

    def run(
        self, controls: Controls, x: torch.Tensor, grid: Floats, *,
        held: bool = False, is_final: bool = False, is_rough: bool = False,
    ) -> Rollout:  # fmt: skip
        """Paths over `grid`, under one seed's noise. Final ones have new noise, rough ones no substeps."""
        times = self.system.tensor(grid).expand(len(x), -1).T
        noise = brownian_increments(self.system, times, np.random.default_rng(self.seed + is_final))
        system = self.planner.rough_system if is_rough else self.system
        return roll_out(system, controls, x, times, noise, held=held)


def total_costs(paths: Rollout) -> Array:
    """Each path's cost, which is infinite if it blew up."""
    return to_numpy(paths.costs.sum(0).nan_to_num(torch.inf, torch.inf, torch.inf))


def _test_plans(planner: Planner, deadline: Deadline) -> Plans:
    problem, (most, few) = planner.system.problem, SETTINGS.guesses
    count = int(np.clip(planner.affordable // (8 * few), 2, SETTINGS.test_states))
    guesses = int(np.clip(planner.affordable // 2, 1, most))
    # Without a start, the middle of the box takes its place.
    start = problem.box.mean(1) if problem.start is None else problem.start
    first = planner.plan(start[None], np.zeros(1), guesses, deadline.part(0.6), None)
    x, guide = uniform(problem.box, count, planner.rng), LocalModels(planner.system, first).critic()
    if problem.states == 2:  # A table must hold all paths from the box, and the corners' go furthest.
        x = np.vstack([x, *np.dstack(np.meshgrid(*problem.box))])
    plans = joined([first, planner.plan(x, 0 * x[:, 0], min(guesses, few), deadline.part(0.5), guide)])
    planner.shorten_steps_for(plans)
    fineness = 1 if deadline.has_passed else SETTINGS.test_fineness
    plans = planner.refined(plans, fineness, SETTINGS.plan_iterations[-1], deadline)
    if plans.costs[0].isinf() or plans.costs[1:].isinf().all():
        raise Diverged("even without noise, every plan blows up")
    if len(lost := to_numpy(plans.states[0, plans.costs.isinf()])):
        message = f"Plans blow up from part of the box, as from {lost[0]}. There, the policy is untrained."
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    return plans.select(plans.costs.isfinite())


def _has_no_rewards(system: System, region: Floats) -> bool:
    """Whether no cost is below zero at many states in and around the region."""
    rng, around = np.random.default_rng(0), region + np.diff(region) * [-0.5, 0.5]
    x = system.tensor(np.vstack([uniform(each, SETTINGS.batch * 8, rng) for each in (region, around)]))
    t = system.tensor(rng.uniform(0, system.problem.horizon, len(x)))
    return not bool((system.running_cost(x, t) < 0).any() or (system.terminal_cost(x) < 0).any())


def _widened(problem: Problem, periods: Floats, visited: Floats, plans: Floats) -> Floats:
    """The box, widened to hold nearly all the visited states. An angle needs one period at most."""
    # Noise that grows with the state makes rare, far excursions count.
    box, left_out = problem.box, 0.0005 if callable(problem.sigma) else 0.01
    inside = np.vstack([box.T, np.quantile(visited, [left_out, 1 - left_out], axis=0)])
    if problem.states <= 2:  # A table must hold every plan. A network does better on the narrower region.
        inside = np.vstack([inside, *plans])
    region: Floats = np.c_[inside.min(0), inside.max(0)]
    is_closed = (periods > 0) & (np.diff(region)[:, 0] > periods)
    region[is_closed] = (box.mean(1)[:, None] + np.outer(periods, [-0.5, 0.5]))[is_closed]
    return region
