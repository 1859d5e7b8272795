"""Targets near a growing set of plans from all over the box, for a network to imitate."""

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..core.deadline import Deadline
from ..core.feedback import Critic
from ..core.scaling import uniform
from .ilqr import Plans, joined
from .local_models import LocalModels, Targets
from .plans import Planner
from .settings import SETTINGS
from .validation import Validation


class Demonstrations:
    """The plans so far. Under strong noise they are few, and the start's has no special place."""

    def __init__(self, validation: Validation) -> None:
        self._validation, self._planner, self._anywhere = validation, validation.planner, validation.models
        self.plans: list[Plans] = []
        self._share = SETTINGS.brief_effort if validation.needs_paths else 1
        self._reach = SETTINGS.reach * self._share * validation.system.tensor(validation.states.scales)
        self._rise = SETTINGS.rise * validation.typical_cost

    def add(self, guide: Critic | None, deadline: Deadline, are_late: bool = False) -> None:
        """Plan from random states. A `guide`'s own paths are optimised (Levine and Koltun, 2013).

        Plans that `are_late` mostly set out shortly before the horizon.
        """
        planner, guesses = self._planner, min(SETTINGS.guesses[1], self._planner.affordable)
        count = max(2, int(self._share * planner.affordable / guesses))
        x, t = draw_starts(planner, guesses * count if guide else count)
        if are_late:
            t = planner.clock.horizon * (1 - planner.rng.uniform(0.05, 1, len(t)) ** SETTINGS.lateness)
        some = int(SETTINGS.visited_share * len(x))
        x[:some] = planner.rng.choice(self._validation.visited, some)
        if guide:
            self.plans.append(planner.improve_on(guide, x, t, guesses, deadline))
        else:
            self.plans.append(planner.plan(x, t, guesses, deadline, self._validation.models.critic()))
        if (is_finite := (plans := joined(self.plans)).costs.isfinite()).any():
            self._anywhere = LocalModels(planner.system, plans.select(is_finite))

    def near_test_plans(self) -> Targets:
        """Targets that show a network the sizes to expect."""
        size, rng = SETTINGS.targets_per_iteration, self._planner.rng
        return self._validation.models.targets(size, self._reach, self._rise, rng)

    def targets(self, room: Tensor | None = None) -> Targets:
        """Those of one iteration, near all the plans so far and the start's. See `LocalModels.targets`."""
        size, rng = SETTINGS.targets_per_iteration, self._planner.rng
        near_start = 0 if self._validation.needs_paths else int(size * SETTINGS.start_share / 2)
        near = self._validation.models.targets(near_start, self._reach, self._rise, rng, room, among=1)
        rest = self._anywhere.targets(size - near_start, self._reach, self._rise, rng, room)
        return Targets(*map(torch.cat, zip(near, rest, strict=True)))


def draw_starts(planner: Planner, count: int) -> tuple[Floats, Floats]:
    """Random states of the box, and times. The last few set out after time 0."""
    problem, rng, late = planner.system.problem, planner.rng, int(SETTINGS.late_share * count)
    x, t = uniform(problem.box, count, rng), np.zeros(count)
    t[count - late :] = problem.horizon * rng.uniform(0, 0.97, late)
    return x, t
