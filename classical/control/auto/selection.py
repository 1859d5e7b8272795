"""Keeps the best critic so far, so that training can stop at any moment."""

import math
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

from numpy.linalg import inv

from ...progress import Advance
from ...statistics import Estimate
from ..core.deadline import Deadline, OutOfTime
from ..core.feedback import Critic, Feedback
from ..core.limits import Limits
from ..errors import Diverged
from .assessment import Assessment
from .fitting import fit_gain
from .measurements import blows_up_everywhere, mean_cost, sample_paths
from .settings import SETTINGS
from .validation import Validation


class Selection:
    """Makes a control law of each critic that it is offered, and compares it with the best."""

    def __init__(self, validation: Validation, deadline: Deadline, advance: Advance) -> None:
        self.validation, self._deadline, self._advance = validation, deadline, advance
        B, R = validation.system.problem.B, validation.system.problem.R
        self._gain: Any = fit_gain(validation, deadline.part(0.25)) if callable(B) else -inv(R) @ B.T
        self.best: Assessment | None = None
        self.first_and_last: list[Assessment] = []
        """Of all the stages so far."""
        self.iterates: list[Critic] = []
        """The critic after each iteration that led to the best."""
        self.latest: list[Critic] = []
        """Those of the stage that is running."""

    def allowance(self) -> Deadline:
        """The time for the next stage, less what it will take to assess its critic."""
        reserve = SETTINGS.assessment_runs * self.validation.seconds_per_run
        # A stage that is much shorter than those before it would not beat them.
        if not self._deadline.allows(reserve + self._deadline.elapsed / 4) and self.best:
            raise OutOfTime
        return self._deadline.part(reserve=reserve)

    def offer(self, critics: Iterable[Critic]) -> Assessment | None:
        """Run a stage. Its last critic's assessment is returned if that is the best so far."""
        for critic in critics:
            self.latest.append(critic)
            self._advance(1, self._describe)
        if not self.latest or self._is_hopeless():
            self.latest = []
            return None
        latest = Assessment(self._feedback(), self.validation)
        self.first_and_last = [(self.first_and_last or [latest])[0], latest]
        if self.best is None or latest.beats(self.best):
            self.best, self.iterates = latest, self.iterates + self.latest
        self.latest = []
        return latest if latest is self.best else None

    def conclude(self, is_finished: bool) -> tuple[Feedback, Estimate, Estimate]:
        """The best law, its cost and its excess. One that is far from the best known cost is no success."""
        self._advance(0, lambda: "Measuring the best policy")
        self.offer([])  # A stage may have been interrupted.
        best, has_start = self.best, self.validation.system.problem.start is not None
        assert best is not None
        cost = best.final_cost() if is_finished else best.rough_cost
        excess = best.excess if is_finished else best.rough_excess
        if math.inf in (cost.mean, excess.mean):
            raise Diverged("some paths blow up, or meet a function that is not finite")
        is_far = excess.interval[0] > SETTINGS.worst_excess * best.cost_scale
        if is_far if has_start else best.loses_over_box(SETTINGS.worst_excess):
            sign = f"the policy costs {cost}, of which about {excess} could be saved"
            if is_finished:
                raise Diverged(sign)
            warnings.warn(f"Training stopped far from the optimum: {sign}.", RuntimeWarning, stacklevel=3)
        return best.feedback, cost, excess

    def _feedback(self) -> Feedback:
        validation, problem = self.validation, self.validation.system.problem
        limits, horizon = Limits.create(problem.R, problem.control_limits), problem.horizon
        return Feedback(self.latest[-1], self._gain, limits, validation.region, validation.periods, horizon)

    def _is_hopeless(self) -> bool:
        """Whether the latest law is unstable and the best is not. Its substeps could take minutes."""
        blows_up = partial(blows_up_everywhere, self.validation)
        return self.best is not None and blows_up(self._feedback()) and not blows_up(self.best.feedback)

    def _describe(self) -> str:
        paths = sample_paths(self._feedback(), self.validation, 4 * SETTINGS.copies)
        return f"Training the critic: cost {mean_cost(paths).mean:.5g}"
