"""The stages of the default method. Each offers a critic, and training ends with the first that is good."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np
import torch

from ...checks import Floats
from ..core.deadline import Deadline, OutOfTime
from ..core.feedback import Critic
from ..core.scaling import uniform
from .assessment import Assessment
from .fitting import CriticFit, learning_rates
from .ilqr import Plans, joined
from .local_models import LocalModels, Targets
from .patches import patched_critics
from .policy_iteration import sampled_targets
from .selection import Selection
from .settings import SETTINGS
from .tables import table_critics
from .validation import Validation


def train(selection: Selection) -> None:
    """Offer better and better critics, until one is good enough."""
    validation, allowance = selection.validation, selection.allowance
    network, is_linear = NetworkTrainer(validation), validation.models.agree()
    has_many_plans = validation.planner.affordable >= SETTINGS.many_guesses
    first = selection.offer([quadratic_critic(validation, is_linear)])
    if (is_linear and _is_good(first)) or (len(validation.region) <= 2 and _tabulate(selection)):
        return
    if validation.needs_paths:
        # Plans only give a rough start. Their sharp ridges would be wrong.
        list(network.imitate(SETTINGS.brief_effort, allowance().part(0.2)))
    else:
        efforts = SETTINGS.efforts[: None if validation.is_noise_weak else 1] if has_many_plans else (1,)
        _offer_with_patch(selection, network.imitate_in_rounds(efforts, allowance))
        # Plans allow for noise only to first order, so unless it is weak, their values need paths.
        shares = SETTINGS.tolerable if has_many_plans else SETTINGS.good
        if validation.is_noise_weak and _is_good(selection.best, shares):
            return
    for effort in SETTINGS.path_efforts:
        best = _offer_with_patch(selection, network.iterate(effort, allowance()))
        if best is None or _is_good(best, SETTINGS.good_after_paths):
            return


def _tabulate(selection: Selection) -> bool:
    """Offer finer and finer tables. Gives whether the best one leaves nothing for a network to gain."""
    best = None
    for table in table_critics(selection.validation, selection.allowance):
        best = _offer_with_patch(selection, [table]) or best
        if best and best.value_error < SETTINGS.good_values and _is_good(best):
            return True
    are_values_right = best is not None and best.value_error < SETTINGS.good_values
    return _is_good(best, SETTINGS.tolerable if are_values_right else SETTINGS.good)


def _offer_with_patch(selection: Selection, critics: Iterable[Critic]) -> Assessment | None:
    """Run a stage, and if the start's plan may improve its last critic, offer that again with patches."""
    found = selection.offer(critics)
    for patched in patched_critics(selection.validation, *selection.first_and_last):
        found = selection.offer([patched]) or found
    return found


def _is_good(best: Assessment | None, shares: tuple[float, float] = SETTINGS.good) -> bool:
    return not (best is None or best.loses_over_box(shares[1]) or best.loses(shares[0]))


def quadratic_critic(validation: Validation, is_exact: bool) -> Critic:
    """The model about the start's plan. Where it is exact, it gets steps as fine as its size allows."""
    planner, models = validation.planner, validation.models
    if is_exact:
        affordable = SETTINGS.stored_numbers / len(planner.clock.grid()) / len(validation.region) ** 2
        fineness, first = min(max(affordable, 1), SETTINGS.riccati_fineness), models.plans.select(slice(1))
        models = LocalModels(planner.system, planner.refined(first, fineness, 1, Deadline()))
    return models.critic()


class NetworkTrainer:
    """Trains one neural critic, first on plans and then on noisy paths. It yields each iteration's critic."""

    def __init__(self, validation: Validation) -> None:
        self._validation, self._planner, self._system = validation, validation.planner, validation.system
        self._plans: list[Plans] = []
        self._fit: CriticFit | None = None

    def imitate_in_rounds(
        self, efforts: Iterable[float], allowance: Callable[[], Deadline]
    ) -> Iterator[Critic]:
        """As many of the rounds as there is time for."""
        with suppress(OutOfTime):
            for effort in efforts:
                yield from self.imitate(effort, allowance())

    def imitate(self, effort: float, deadline: Deadline) -> Iterator[Critic]:
        """Make more plans, and fit the local models of all so far, and of the start's own plan."""
        validation, rng, size = self._validation, self._planner.rng, SETTINGS.targets_per_iteration
        is_brief = validation.needs_paths  # Then the plans are few, and the start's has no special place.
        share = effort if is_brief else 1
        self._plans.append(self._new_plans(share, deadline.part(0.4)))
        plans, first = joined(self._plans), validation.models
        is_finite = plans.costs.isfinite()
        anywhere = LocalModels(self._system, plans.select(is_finite)) if is_finite.any() else first
        reach = SETTINGS.reach * share * self._system.tensor(validation.states.scales)
        rise = SETTINGS.rise * float((first.values[0] - validation.floor).median()) + 1e-300
        near_start = 0 if is_brief else int(size * SETTINGS.start_share / 2)
        self._fit = self._fit or CriticFit(validation, first.targets(size, reach, rise, rng))
        iterations = effort * SETTINGS.imitation_iterations
        for rates in learning_rates(iterations, SETTINGS.steps_per_iteration, deadline.part()):
            near = first.targets(near_start, reach, rise, rng, among=1)
            parts = zip(near, anywhere.targets(size - near_start, reach, rise, rng), strict=True)
            yield self._fit.fit(Targets(*map(torch.cat, parts)), rates, are_sampled=False)

    def _new_plans(self, share: float, deadline: Deadline) -> Plans:
        """Plans from random states. Once there is a network, it guides them (Levine and Koltun, 2013)."""
        planner, guesses = self._planner, min(SETTINGS.guesses[1], self._planner.affordable)
        count = max(2, int(share * planner.affordable / guesses))
        x, t = self._draw_starts(count if self._fit is None else guesses * count)
        some = int(SETTINGS.visited_share * len(x))
        x[:some] = planner.rng.choice(self._validation.visited, some)
        if self._fit is None:
            return planner.plan(x, t, guesses, deadline, self._validation.models.critic())
        return planner.improve_on(self._fit.on_numpy(), x, t, guesses, deadline)

    def iterate(self, effort: float, deadline: Deadline) -> Iterator[Critic]:
        """Policy iteration: fit the costs of noisy paths under the critic's own control."""
        system, planner, fit = self._system, self._planner, self._fit
        assert fit is not None
        size = min(1, SETTINGS.full_effort_states / system.problem.states)
        length, steps = len(planner.clock.grid(SETTINGS.path_fineness)), int(size * SETTINGS.steps_on_paths)
        paths = int(size * np.clip(SETTINGS.path_steps / length, *SETTINGS.paths))
        share = 1 if self._validation.needs_paths else SETTINGS.refining_rate
        for rates in learning_rates(effort * SETTINGS.policy_iterations, steps, deadline):
            x, begin = map(system.tensor, self._draw_starts(paths))
            if system.problem.start is not None:
                x[: int(SETTINGS.start_share * paths)] = system.tensor(system.problem.start)
            times = planner.times(begin, system.problem.horizon, SETTINGS.path_fineness)
            targets = sampled_targets(planner.rough_system, fit.network, x, times, planner.rng)
            yield fit.fit(targets, share * rates, are_sampled=True)

    def _draw_starts(self, count: int) -> tuple[Floats, Floats]:
        """Random states of the box, and times. The last few set out after time 0."""
        problem, rng, late = self._system.problem, self._planner.rng, int(SETTINGS.late_share * count)
        x, t = uniform(problem.box, count, rng), np.zeros(count)
        t[count - late :] = problem.horizon * rng.uniform(0, 0.97, late)
        return x, t
