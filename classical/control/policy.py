"""A trained policy. Running, saving and loading it need no torch, and none of the user's functions."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance, path_of
from ..checks import Floats, resolve_seed, whole_number
from ..errors import InputError, RunError, require
from ..statistics import Estimate, estimate
from ..storage import PathLike, load_record, reading_record, save_record
from ..wording import counted
from .auto.settings import SETTINGS
from .auto.zero_order_hold import cheapest, checked_hold, fit_zero_order_holds
from .core.deadline import Deadline
from .core.feedback import Critic, Feedback, Time
from .core.pictures import plot_policy
from .core.simulation import Controller, Paths, simulate
from .formats.packing import FORMAT_VERSION, KIND, pack, unpack
from .problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PATHS, NUMBERS = 500, 2e6
"""A cost is measured on at least this many paths, and on more while they hold fewer numbers than this."""
STEP_ERROR = 0.01
"""The share by which costs from two grids in time may differ."""


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Feedback):
    """What `solve` returns. Call it with states and a time for the controls."""

    cost: Estimate
    """The expected cost from `start`, with its 95% confidence interval."""
    excess: Estimate | None
    """An estimate of how far `cost` lies above the optimum.

    None after `evaluated` on a problem, or from a start, that the policy was not trained for.
    """
    start: Floats | None
    """None means anywhere in the problem's box."""
    name: str
    method: str
    seed: int
    stopped: str | None = None
    """`time_limit` or `interrupt`, if that cut training short."""
    is_nonnegative: bool = False
    """Whether the problem's costs were nowhere found below zero, so that no value is."""
    problem: Problem | None = None
    iterates: tuple[Critic, ...] = ()
    hold: float | None = None
    """How long each control is meant to be kept, if the policy came from `held`."""
    zero_order_hold: Callable[[Feedback, Floats, Time], Floats] | None = None

    def free_control(self, x: Floats, t: Time) -> Floats:
        """The controls before any limits, fitted to any hold. The arguments are not checked."""
        return (self.zero_order_hold or Feedback.free_control)(self, x, t)

    def value(self, x: ArrayLike, t: ArrayLike) -> Floats:
        """The expected costs from time `t` on, (batch,)."""
        return super().value(x, t).clip(0 if self.is_nonnegative else -math.inf)

    @property
    def gap(self) -> Estimate | None:
        """`excess` as a share of the cost, or None if there is none or the cost is not above zero."""
        if self.excess is None or self.cost.mean <= 0:
            return None
        share = min(self.excess.mean / self.cost.mean, 1 if self.is_nonnegative else math.inf)
        return Estimate(share, self.excess.margin / self.cost.mean)

    @property
    def iterations(self) -> int:
        """How many iterations training took. A loaded policy has 0."""
        return len(self.iterates)

    def after(self, iteration: int) -> Feedback:
        """The controller as it was after an iteration of training, from 1 to `iterations`."""
        if not self.iterates:
            raise InputError("A saved policy does not keep its earlier iterations. Solve the problem again.")
        critic = self.iterates[whole_number("iteration", iteration, 1, self.iterations) - 1]
        return replace(self._unheld, critic=critic)

    def evaluated(self, *, seed: int | None = None) -> "Policy":
        """The same controller, with `cost` and `excess` measured on the problem that `load` was given.

        They are from that problem's start. Until then, a loaded policy has the figures that were saved.
        """
        problem, seed = self._known_problem("Evaluating"), resolve_seed(seed)
        count = int(np.clip(NUMBERS / self.simulate(paths=1, seed=seed).states.size, PATHS, 6 * PATHS))
        paths = self.simulate(paths=count, optimal=self._unheld if self.hold else None, seed=seed)
        measured = replace(self, cost=paths.cost, excess=None, start=problem.start)
        if self.excess is None or not self._was_trained_for(problem, seed):
            return measured
        from .auto import assessment, plans, validation
        from .core import probing, system

        with system.torch_settings():
            planner = plans.Planner(probing.checked_system(problem), np.random.default_rng(seed))
            found = assessment.Assessment(self._unheld, validation.Validation(planner, Deadline()))
            cost, excess = found.final_cost(), found.excess if found.excess.mean < math.inf else None
        if self.hold is None:
            return replace(measured, cost=cost, excess=excess)
        return replace(measured, excess=_held_excess(cost, excess, paths))

    def _was_trained_for(self, problem: Problem, seed: int) -> bool:
        """A problem's functions are not saved. They count as unchanged if they give the saved cost again."""
        starts, (low, high) = problem.box.T if problem.start is None else problem.start, self.region.T
        is_inside = (self.periods > 0) | (abs(2 * starts - low - high) <= (1 + 1e-9) * (high - low))
        as_saved = replace(problem, start=self.start)
        again = simulate(as_saved, self, paths=PATHS, hold=self.hold, seed=seed).cost
        tolerance = 2 * math.hypot(again.margin, self.cost.margin) + STEP_ERROR * abs(self.cost.mean)
        return bool(is_inside.all()) and abs(again.mean - self.cost.mean) <= tolerance

    @property
    def _unheld(self) -> Feedback:
        return Feedback(*(getattr(self, field.name) for field in fields(Feedback)))

    def held(self, hold: float) -> "Policy":
        """The policy for a controller that is asked only every `hold`, and keeps its control in between.

        Its `cost` and `excess` include what holding loses, and its `value` does not.
        """
        problem = self._known_problem("Fitting a hold")
        if self.hold is not None:
            raise InputError(
                f"This policy already has the hold {self.hold:g}. For another, start from a policy that was "
                "solved and saved without a hold."
            )
        require("torch", extra="control")
        hold = checked_hold(hold, self.horizon)
        candidates = fit_zero_order_holds(problem, self, hold, self.seed)
        # A loaded policy has no iterates, and its saved figures may be of another problem or start.
        unheld = self if self.iterates else self.evaluated(seed=self.seed)
        tried = [replace(unheld, hold=hold, zero_order_hold=each) for each in candidates]
        best = tried[cheapest(problem, tried, hold, self.seed)]
        try:
            paths = best.simulate(paths=PATHS, optimal=self, seed=self.seed)
        except RunError:
            raise RunError(f"Paths blow up with the hold {hold:g}. Use a shorter one.") from None
        best = replace(best, cost=paths.cost, excess=_held_excess(unheld.cost, unheld.excess, paths))
        if best.cost.mean - unheld.cost.mean > SETTINGS.worst_excess * best.cost.mean > 0:
            message = f"The hold {hold:g} raises the cost from {unheld.cost} to {best.cost}. Shorten it."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return best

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

    def _known_problem(self, purpose: str) -> Problem:
        if self.problem is None:
            raise InputError(
                f"{purpose} needs the problem's drift, running_cost and terminal_cost, which are not saved "
                "with a policy. Load it with Policy.load(folder, problem)."
            )
        return self.problem

    def plot(self) -> "Figure":
        """The value and the controls over the first two states, or over one state and time."""
        return plot_policy(self, self.start)

    def save(self, folder: PathLike) -> None:
        """Write `policy.json` and `policy.npz`. A folder that holds a policy is refused."""
        save_record(path_of("folder", folder), KIND, FORMAT_VERSION, *pack(self))

    @classmethod
    def load(cls, folder: PathLike, problem: Problem | None = None) -> "Policy":
        """Read what `save` or `qagents control --out` wrote, with the figures that it had then.

        `simulate`, `evaluated` and `held` need the `problem`.
        """
        if problem is not None:
            instance("problem", problem, Problem)
        if (place := path_of("folder", folder)).is_file():
            raise InputError(f"{folder} is a file. Give the folder that holds policy.json and policy.npz.")
        record = load_record(place, KIND, FORMAT_VERSION)
        with reading_record(folder, KIND):
            policy = cls(**unpack(record.fields, record.arrays), problem=problem)
            corners = policy.region.T
            if not np.isfinite(policy(corners, 0) + policy.value(corners, 0)[:, None]).all():
                raise ValueError("its numbers are not finite")
        shape = len(policy.region), len(policy(corners[0], 0)), policy.horizon
        if problem is not None and (problem.states, problem.inputs, problem.horizon) != shape:
            raise InputError(
                f"The policy in {folder} is for {counted(shape[0], 'state')}, {counted(shape[1], 'input')} "
                f"and the horizon {policy.horizon:g}, so it does not fit {problem!r}."
            )
        return policy

    def __repr__(self) -> str:
        excess = "" if self.excess is None else f", of which about {self.excess} above the optimum"
        stopped = "" if self.stopped is None else f", stopped by {self.stopped}"
        return f"Policy({self.name!r}, cost {self.cost}{excess}{stopped})"


def _held_excess(cost: Estimate, excess: Estimate | None, held: Paths) -> Estimate | None:
    """A held policy's cost above the optimum, from its paths, and the `cost` and `excess` without a hold."""
    if excess is None or held.excess is None:
        return None
    # The distance between the controls has less noise, but with limits it is only a lower bound.
    dearer = Estimate(held.cost.mean - cost.mean, held.cost.margin + cost.margin)
    # A few paths that are lost would make the margin as large as the mean, and so hide themselves.
    winsorised = held.costs.clip(max=np.quantile(held.costs, 1 - SETTINGS.winsorised))
    chance = estimate(winsorised).margin + cost.margin
    lost = dearer if dearer.mean - chance > held.excess.mean else held.excess
    return Estimate(excess.mean + lost.mean, excess.margin + lost.margin)
