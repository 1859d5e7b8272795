"""Optimal noise-free plans from many states, by multi-start trajectory optimisation.

Most guesses are random controls that first solve a shorter problem, whose horizon is drawn at random. That
forces a plan to reach its goal early, and finds basins which the whole horizon almost never leads to.
"""

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ...errors import InputError
from ..arrays import to_numpy
from ..core.deadline import Deadline
from ..core.feedback import Critic
from ..core.rollout import critic_controls, half_steps
from ..core.scaling import find_clock, rates, uniform
from ..core.substeps import is_too_long
from ..core.system import System
from ..errors import Diverged
from .ilqr import Plans, follow, joined, optimise, resampled
from .settings import SETTINGS

MAX_SIZE = 8_000_000
"""At this size, the plans take about 6 GB."""


class Planner:
    """Finds plans on the steps of its `clock`."""

    def __init__(self, system: System, rng: np.random.Generator) -> None:
        self.system, self.clock, self.rng, problem = system, find_clock(system), rng, system.problem
        if (span := self.clock.rate * problem.horizon) * (problem.states + problem.inputs) ** 2 > MAX_SIZE:
            raise InputError(
                f"The horizon spans {span:,.0f} of the problem's fastest time constants. That number times "
                f"(states + inputs)² must be at most {MAX_SIZE:,}. Shorten the horizon, or raise R."
            )
        self.rough_system = system.without_substeps()
        """For guesses and training paths. They are many and some are wild, so substeps would be too slow."""
        costs = self.idle_costs(system.tensor(uniform(problem.box, 64, rng)))
        costs = costs[costs.isfinite()] if costs.isfinite().any() else costs.new_ones(1)
        self._least_credible = -(SETTINGS.wild**2) * float(costs.abs().max())
        # Controls of this size would spend on effort what is at stake in the box.
        effort = (costs - costs.min()).median() / problem.horizon / problem.inputs
        self._large_control = (effort * system.inverse_R.diag()).sqrt()

    @property
    def affordable(self) -> int:
        """How many guesses one batch may hold. The work of a step grows with the square of its size."""
        size = self.system.problem.states + self.system.problem.inputs
        steps = len(self.clock.grid())
        work = min(steps, (SETTINGS.many_steps * steps) ** 0.5) * (SETTINGS.step_overhead + size**2)
        return int(np.clip(SETTINGS.plan_work / work, 1, SETTINGS.most_guesses))

    def times(self, begin: Tensor, end: Tensor | float, fineness: float = 1.0) -> Tensor:
        """The clock's steps, scaled to run from each `begin` to its `end`, as (steps + 1, plans)."""
        shares = self.system.tensor(self.clock.grid(fineness) / self.clock.horizon)[:, None]
        return end - (1 - shares) * (end - begin)

    def idle_costs(self, x: Tensor) -> Tensor:
        """The costs from these states without control."""
        return _guided(self.rough_system, None, x, self.times(0 * x[:, 0], self.clock.horizon)).costs

    def plan(self, x: Floats, t: Floats, guesses: int, deadline: Deadline, guide: Critic | None) -> Plans:
        """The best of several guesses from each of the states `x`, at the times `t`.

        One more guess follows the control of a `guide`, which carries a good basin over to new states. With
        none, half of the guesses pass through random states, and all are optimised for longer.
        """
        system, horizon = self.rough_system, self.clock.horizon
        starts, begin = system.tensor(x).repeat(guesses, 1), system.tensor(t).repeat(guesses)
        strata = system.tensor((np.arange(guesses).repeat(len(x)) + self.rng.random(len(starts))) / guesses)
        strata = 2 * strata if guide is None else strata
        ends = (begin + horizon * SETTINGS.shortest_horizon ** (1 - strata)).clamp(max=horizon)
        is_detour = (strata > 1) & (guesses > 1)
        plans = self._guesses(starts, self.times(begin, ends, SETTINGS.guess_fineness), is_detour)
        short, whole, last = SETTINGS.plan_iterations
        plans = resampled(optimise(system, plans, short, deadline.part(0.4)), self.times(begin, horizon))
        if guide is not None:
            plans = joined([plans, _guided(system, guide, starts[: len(x)], plans.times[:, : len(x)])])
        whole += last * (guide is None)
        plans = optimise(system, plans, whole, deadline.part(0.7))
        plans = optimise(system, plans.best_of(len(plans.costs) // len(x)), last, deadline)
        if (rows := self._are_unresolved(plans)).any():  # These are planned again, with substeps.
            fast = plans.select(rows)
            both = [resampled(fast, fast.times), _guided(self.system, guide, fast.states[0], fast.times)]
            plans.put(rows, optimise(self.system, joined(both), whole, deadline).best_of(2))
        if (plans.costs < self._least_credible).any():
            raise Diverged("the cost of a plan falls without bound")
        return plans

    def improve_on(self, guide: Critic, x: Floats, t: Floats, guesses: int, deadline: Deadline) -> Plans:
        """The guide's own paths from these states, optimised. That costs far less than several guesses.

        Those whose cost the guide foresaw worst, one in `guesses`, are also planned anew.
        """
        system = self.rough_system
        own = _guided(system, guide, system.tensor(x), self.times(system.tensor(t), self.clock.horizon))
        costs, values = to_numpy(own.costs), guide.value(x, t)
        errors = abs(costs - values) / (abs(np.minimum(costs, values) - costs.min()) + 1e-300)
        worst = errors.argsort()[-len(x) // guesses :]
        anew = self.plan(x[worst], t[worst], guesses, deadline.part(0.6), guide)
        own = optimise(system, own, SETTINGS.plan_iterations[-1], deadline)
        return joined([anew, own.select(~self._are_unresolved(own))])

    def refined(self, plans: Plans, fineness: float, iterations: int, deadline: Deadline) -> Plans:
        """The plans, optimised again on finer steps."""
        times = self.times(plans.times[0], self.clock.horizon, fineness)
        return optimise(self.system, resampled(plans, times), iterations, deadline)

    def shorten_steps_for(self, plans: Plans) -> None:
        """Speed up the clock if the plans meet faster dynamics than the box showed."""
        every = max(1, plans.times.numel() // min(self.affordable + 8, 256))
        met = rates(self.system, plans.states.flatten(0, 1)[::every], plans.times.flatten()[::every])
        rate = np.quantile(met, SETTINGS.met_rates).clip(self.clock.rate, 4 * self.clock.rate)
        self.clock = self.clock._replace(rate=float(rate))

    def _are_unresolved(self, plans: Plans) -> Tensor:
        """Whether each plan blew up, or gained from an unstable step, which spans two time constants."""
        euler = 2 * (plans.midpoints - plans.states[:-1])
        is_fast = is_too_long(self.system, 2 * euler, plans.states.diff(dim=0) - euler, 0 * euler).any(0)
        return is_fast | plans.costs.isinf()

    def _guesses(self, x: Tensor, times: Tensor, is_detour: Tensor) -> Plans:
        """Random controls, constant in pieces, or else straight lines through two random states.

        Controls whose path runs away give way to a line to the middle of the box.
        """
        system, box, count, pieces = self.rough_system, self.system.problem.box, len(x), SETTINGS.guess_pieces
        sizes = np.exp(uniform(np.log([SETTINGS.guess_sizes]), count, self.rng))
        u = self._large_control * system.tensor(sizes * self.rng.normal(size=(pieces, count, len(system.R))))
        u = system.limits(u) * system.tensor(self.rng.random(u.shape))
        plans = follow(system, lambda half_step, _: u[half_step * pieces // (2 * len(times))], x, times)
        distance = ((plans.states - x) / system.half_widths).abs().amax((0, 2))
        uses_line = is_detour | ~(distance < SETTINGS.runaway) | plans.costs.isinf()
        offsets = system.tensor(self.rng.uniform(-2, 2, (2, *x.shape))) * system.half_widths
        corners = torch.cat([x[None], system.tensor(box.mean(1)) + offsets * is_detour[:, None]])
        when = torch.stack([times[0], (times[0] + times[-1]) / 2, times[-1]])
        lines = resampled(Plans(when, corners, corners[1:], system.limits(0 * u[:2]), when), times)
        return joined([plans, lines]).select(torch.arange(count, device=x.device) + count * uses_line)


def _guided(system: System, guide: Critic | None, x: Tensor, times: Tensor) -> Plans:
    """The plans under a critic's control, or else under none."""
    nothing = x.new_zeros(len(x), system.problem.inputs)
    controls = critic_controls(system, guide, half_steps(times)) if guide else lambda *_: nothing
    return follow(system, controls, x, times)
