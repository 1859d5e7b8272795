"""A trained policy. Running, saving and loading it need no torch, and none of the user's functions."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance, path_of
from ..checks import Floats, finite_array, resolve_seed, whole_number
from ..errors import InputError, require
from ..statistics import Estimate
from ..storage import PathLike, load_record, reading_record, save_record
from .critic import Critic, Moment
from .law import Law
from .packing import FORMAT_VERSION, KIND, SavedPolicy, pack, unpack
from .pictures import plot_policy
from .problem import Problem, state_batch
from .simulation import Controller, Paths, simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BATCH = 8192
HELD_PATHS = 500


@dataclass(frozen=True, eq=False, repr=False)
class Feedback:
    """A control law, and its cost-to-go."""

    critic: Critic
    appraiser: Critic
    """The critic that gives values. It has the layout and the sizes of the one that gives controls."""
    law: Law

    def __call__(self, x: ArrayLike, t: ArrayLike) -> Floats:
        """The controls, (batch, m), for states (batch, n). One state (n,) gives one control (m,)."""
        states, times = self._checked(x, t)
        if len(states) > BATCH:
            return np.concatenate([self(*part) for part in _batches(states, times)])
        if states.shape[:-1] == (1,):  # NumPy is faster where it need not broadcast.
            return self._control(states[0], times.reshape(()))[None]
        return self._control(states, times)

    def _control(self, states: Floats, times: Floats) -> Floats:
        control: Floats = self.law(self._gradient(states, times))
        return control

    def value(self, x: ArrayLike, t: ArrayLike) -> Floats:
        """The expected costs from time `t` on, (batch,)."""
        states, times = self._checked(x, t)
        if len(states) > BATCH:
            return np.concatenate([self.value(*part) for part in _batches(states, times)])
        value: Floats = self.appraiser.value_at(states, times)
        return value

    @property
    def horizon(self) -> float:
        """The final time, in the problem's units."""
        return self.critic.layout.clock.horizon

    @property
    def region(self) -> Floats:
        """Where the critic was trained: the problem's box, widened if the policy's paths leave it."""
        return self.critic.layout.region

    def _gradient(self, states: Floats, times: Floats) -> Floats:
        gradient: Floats = self.critic.gradient_at(states, self.critic.at(times))
        return gradient

    def _checked(self, x: ArrayLike, t: ArrayLike) -> tuple[Floats, Floats]:
        states = state_batch(x, len(self.region))
        if isinstance(t, float) and 0 <= t <= self.horizon:  # A control loop's call, kept short.
            return states, np.array(t)
        times = finite_array("t", t)
        if times.shape not in ((), states.shape[:-1]):
            raise InputError(f"t must be a number, or one for each row of x, but its shape is {times.shape}.")
        # Times that were summed step by step may overshoot by a rounding error.
        within = np.minimum(np.maximum(times, 0), self.horizon)
        is_outside = abs(within - times) > 1e-6 * self.horizon
        if is_outside.any():
            raise InputError(
                f"t must be from 0 to the horizon, {self.horizon:g}, not {times[is_outside][0]:g}."
            )
        return states, within


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Feedback):
    """What `solve` returns. Call it with states and a time for the controls."""

    cost: Estimate
    """The expected cost from `start`, with its 95% confidence interval."""
    excess: Estimate | None
    """An estimate of how far `cost` lies above the optimum. It cannot see a better policy of another kind.

    None after `evaluated` on a problem, or from a start, that the policy was not trained for.
    """
    start: Floats | None
    """None means anywhere in the problem's box."""
    name: str
    method: str
    seed: int
    problem: Problem | None = None
    iterates: tuple[Critic, ...] = ()
    hold: float | None = None
    """How long each control is meant to be kept, if the policy came from `held`."""
    lead: Floats | None = None
    """With a hold, the weights of `Critic.held_gradient`."""

    @property
    def gap(self) -> Estimate | None:
        """`excess` as a share of the cost, or None if there is none or the cost is not above zero."""
        if self.excess is None or self.cost.mean <= 0:
            return None
        return Estimate(self.excess.mean / self.cost.mean, self.excess.margin / self.cost.mean)

    @property
    def iterations(self) -> int:
        """How many iterations training took. A loaded policy has 0."""
        return len(self.iterates)

    def after(self, iteration: int) -> Feedback:
        """The controller as it was after an iteration of training, from 1 to `iterations`."""
        if not self.iterates:
            raise InputError("A saved policy does not keep its earlier iterations. Solve the problem again.")
        critic = self.iterates[whole_number("iteration", iteration, 1, self.iterations) - 1]
        return Feedback(critic, critic, self.law)

    def evaluated(self, *, seed: int | None = None) -> "Policy":
        """The same controller, with `cost` and `excess` measured on the problem that `load` was given.

        They are from that problem's start. Until then, a loaded policy has the figures that were saved.
        """
        problem = self._known_problem("Evaluating")
        cost, excess = self._cost_and_excess(problem, resolve_seed(seed))
        return replace(self, cost=cost, excess=excess, start=problem.start)

    def _cost_and_excess(self, problem: Problem, seed: int) -> tuple[Estimate, Estimate | None]:
        """The excess rests on the critic, which holds only for the problem and the region of training."""
        require("torch", extra="control")
        from .evaluation import agree, critic_applies, judge_saved
        from .holding import total_excess

        verdict = judge_saved(self.critic, problem, seed)
        count = len(verdict.trial.costs)
        unheld = None if self.hold is None else replace(self, hold=None)
        paths = self.simulate(paths=count, optimal=unheld, seed=seed)
        is_estimated = self.excess is not None and math.isfinite(verdict.excess.mean)
        if not (is_estimated and critic_applies(self.critic, self.law, problem)):
            return paths.cost, None
        as_saved = paths
        if not np.array_equal(problem.start, self.start):  # type: ignore[arg-type]
            from_saved_start = replace(problem, start=self.start)
            as_saved = simulate(from_saved_start, self, paths=count, hold=self.hold, seed=seed)
        # A problem's functions are not saved. They count as unchanged if they give the saved cost again.
        if not agree(as_saved.cost, self.cost):
            return paths.cost, None
        excess = verdict.excess._replace(mean=max(verdict.excess.mean, 0.0))
        return (verdict.cost, excess) if unheld is None else (paths.cost, total_excess(excess, paths.excess))

    def held(self, hold: float) -> "Policy":
        """The policy for a controller that is asked only every `hold`, and keeps its control in between.

        It gives the mean control over the coming hold. Its `cost` and `excess` include what holding loses,
        and its `value` does not.
        """
        problem = self._known_problem("Fitting a hold")
        if self.hold is not None:
            raise InputError(
                f"This policy already has the hold {self.hold:g}. For another, start from a policy that was "
                "solved and saved without a hold."
            )
        require("torch", extra="control")
        from .holding import checked_hold, fit_lead, total_excess

        hold = checked_hold(hold, self.horizon)
        # A loaded policy has no iterates, and its saved figures may be of another problem or start.
        unheld = self if self.iterates else self.evaluated(seed=self.seed)
        policy = replace(unheld, hold=hold, lead=fit_lead(problem, self.critic, hold, self.seed))
        paths = policy.simulate(paths=HELD_PATHS, optimal=self, seed=self.seed)
        return replace(policy, cost=paths.cost, excess=total_excess(unheld.excess, paths.excess))

    def simulate(
        self,
        start: ArrayLike | None = None,
        *,
        paths: int = 100,
        noise: bool = True,
        hold: float | None = None,
        optimal: Controller | None = None,
        seed: int | None = None,
    ) -> Paths:
        """Closed-loop paths. The options are those of `simulate`, and `hold` defaults to the policy's own."""
        problem, hold = self._known_problem("Simulating"), self.hold if hold is None else hold
        return simulate(problem, self, start, paths=paths, noise=noise, hold=hold, optimal=optimal, seed=seed)

    def _gradient(self, states: Floats, times: Floats) -> Floats:
        if self.hold is None or self.lead is None:
            return super()._gradient(states, times)
        periods = math.nan if times.ndim else float(times) / self.hold
        is_on_time = abs(math.remainder(periods, 1)) < 1e-6
        moment = self._schedule[round(periods)] if is_on_time else self.critic.at(times)
        return self.critic.held_gradient(states, moment, self.lead)

    @cached_property
    def _schedule(self) -> list[Moment]:
        """The times at which a held policy is asked are known, so their share of the work is done once."""
        assert self.hold is not None
        times = np.minimum(np.arange(self.horizon / self.hold + 1) * self.hold, self.horizon)
        moments = self.critic.at(times)
        return [moments.pick(period) for period in range(len(times))]

    def _known_problem(self, purpose: str) -> Problem:
        if self.problem is None:
            raise InputError(
                f"{purpose} needs the problem's drift, running_cost and terminal_cost, which are not saved "
                "with a policy. Load it with Policy.load(folder, problem)."
            )
        return self.problem

    def plot(self) -> "Figure":
        """The value and the controls over the first two states, or over one state and time."""
        return plot_policy(self, self.value, self.region, self.horizon, self.start)

    def save(self, folder: PathLike) -> None:
        """Write `policy.json` and `policy.npz`. A folder that holds a policy is refused."""
        saved = SavedPolicy(*(getattr(self, name) for name in SavedPolicy._fields))
        save_record(path_of("folder", folder), KIND, FORMAT_VERSION, *pack(saved))

    @classmethod
    def load(cls, folder: PathLike, problem: Problem | None = None) -> "Policy":
        """Read what `save` or `qagents control --out` wrote, with the figures that it had then.

        `simulate`, `evaluated` and `held` need the `problem`.
        """
        if problem is not None:
            instance("problem", problem, Problem)
        if (place := path_of("folder", folder)).is_file():
            raise InputError(f"{folder} is a file. Give the folder that holds policy.json and policy.npz.")
        _, fields, arrays = load_record(place, KIND, FORMAT_VERSION)
        with reading_record(folder, KIND):
            policy = cls(**unpack(fields, arrays)._asdict(), problem=problem)
            corners = policy.region.T
            if not np.isfinite(policy(corners, 0) + policy.value(corners, 0)[:, None]).all():
                raise ValueError("its numbers are not finite")
        shape = policy.law.gain.shape
        if problem is not None and (problem.B.shape, problem.horizon) != (shape, policy.horizon):
            raise InputError(
                f"The policy in {folder} is for {shape[0]} states, {shape[1]} inputs and the horizon "
                f"{policy.horizon:g}, so it does not fit {problem!r}."
            )
        return policy

    def __repr__(self) -> str:
        excess = "" if self.excess is None else f", of which about {self.excess} above the optimum"
        return f"Policy({self.name!r}, cost {self.cost}{excess})"


def _batches(states: Floats, times: Floats) -> list[tuple[Floats, Floats]]:
    rows = [slice(first, first + BATCH) for first in range(0, len(states), BATCH)]
    return [(states[part], times[part] if times.ndim else times) for part in rows]
