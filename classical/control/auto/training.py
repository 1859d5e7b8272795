"""The stages of the default method. Each offers a critic, and training ends with the first that is good."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from ..core.deadline import Deadline, OutOfTime
from ..core.feedback import Critic
from .actor_fitting import ActorFit
from .assessment import Assessment
from .descent import learning_rates
from .fitting import CriticFit
from .imitation import Demonstrations, draw_starts
from .local_models import LocalModels
from .patches import patched_critics
from .policy_iteration import sampled_targets
from .selection import Selection
from .settings import SETTINGS
from .tables import table_critics
from .validation import Validation


def train(selection: Selection) -> None:
    """Offer better and better critics, until one is good enough."""
    validation = selection.validation
    trainer, is_linear = NetworkTrainer(validation), validation.models.agree()
    first = selection.offer([quadratic_critic(validation, is_linear)])
    if is_linear and _is_good(first):
        return
    if not (len(validation.region) <= 2 and _tabulate(selection)):
        _train_network(selection, trainer)
    if validation.suits_an_actor:
        _train_actor(selection, trainer)


def _train_network(selection: Selection, trainer: "NetworkTrainer") -> None:
    """Offer a network that imitates plans, and then, unless that is enough, rounds of policy iteration."""
    validation, has_many_plans = selection.validation, selection.validation.has_many_plans
    if validation.needs_paths:
        # Plans only give a rough start. Their sharp ridges would be wrong.
        list(trainer.imitate(SETTINGS.brief_effort, selection.allowance().part(0.2)))
    else:
        efforts = SETTINGS.efforts[: None if validation.is_noise_weak else 1] if has_many_plans else (1,)
        _offer_with_patch(selection, _in_rounds(trainer.imitate, efforts, selection))
        # Plans allow for noise only to first order, so unless it is weak, their values need paths.
        shares = SETTINGS.tolerable if has_many_plans else SETTINGS.good
        if validation.is_noise_weak and _is_good(selection.best, shares):
            return
    for effort in SETTINGS.path_efforts:
        best = _offer_with_patch(selection, trainer.iterate(effort, selection.allowance()))
        if best is None or _is_good(best, SETTINGS.good_after_paths):
            return


def _train_actor(selection: Selection, trainer: "NetworkTrainer") -> None:
    """Offer an actor, if some paths under the best critic miss its values."""
    selection.allowance()  # With no time for the stage, its check is left out too.
    if (best := selection.best) and best.tail > SETTINGS.tail[1]:
        imitate = partial(trainer.imitate_with_actor, ActorFit(selection.validation, best.feedback.critic))
        selection.offer(_in_rounds(imitate, SETTINGS.actor_efforts, selection))


def _in_rounds(
    imitate: Callable[[float, Deadline], Iterator[Critic]], efforts: Iterable[float], selection: Selection
) -> Iterator[Critic]:
    """As many of the rounds as there is time for."""
    with suppress(OutOfTime):
        for effort in efforts:
            yield from imitate(effort, selection.allowance())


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
    """Trains a neural critic on plans and on noisy paths, and an actor. It yields each iteration's model."""

    def __init__(self, validation: Validation) -> None:
        self._validation, self._planner, self._system = validation, validation.planner, validation.system
        self._demonstrations = Demonstrations(validation)
        self._fit: CriticFit | None = None

    def imitate(self, effort: float, deadline: Deadline) -> Iterator[Critic]:
        """Make more plans, and fit the critic to all so far."""
        demonstrations, iterations = self._demonstrations, effort * SETTINGS.imitation_iterations
        demonstrations.add(self._fit.on_numpy() if self._fit else None, deadline.part(0.4))
        self._fit = self._fit or CriticFit(self._validation, demonstrations.near_test_plans())
        for rates in learning_rates(iterations, SETTINGS.steps_per_iteration, deadline.part()):
            yield self._fit.fit(demonstrations.targets(), rates, are_sampled=False)

    def imitate_with_actor(self, fit: ActorFit, effort: float, deadline: Deadline) -> Iterator[Critic]:
        """The same for an actor. Its first round makes do with the critic's plans, if there are any."""
        demonstrations, iterations = self._demonstrations, effort * SETTINGS.imitation_iterations
        if fit.steps or not demonstrations.plans:
            demonstrations.add(fit.on_numpy() if fit.steps else None, deadline.part(0.4))
        for rates in learning_rates(iterations, SETTINGS.steps_per_iteration, deadline.part()):
            yield fit.fit(demonstrations.targets(SETTINGS.room * fit.sizes), SETTINGS.actor_rate * rates)

    def iterate(self, effort: float, deadline: Deadline) -> Iterator[Critic]:
        """Policy iteration: fit the costs of noisy paths under the critic's own control."""
        system, planner, fit = self._system, self._planner, self._fit
        assert fit is not None
        size = min(1, SETTINGS.full_effort_states / system.problem.states)
        length, steps = len(planner.clock.grid(SETTINGS.path_fineness)), int(size * SETTINGS.steps_on_paths)
        paths = int(size * np.clip(SETTINGS.path_steps / length, *SETTINGS.paths))
        share = 1 if self._validation.needs_paths else SETTINGS.refining_rate
        for rates in learning_rates(effort * SETTINGS.policy_iterations, steps, deadline):
            x, begin = map(system.tensor, draw_starts(planner, paths))
            if system.problem.start is not None:
                x[: int(SETTINGS.start_share * paths)] = system.tensor(system.problem.start)
            times = planner.times(begin, system.problem.horizon, SETTINGS.path_fineness)
            targets = sampled_targets(planner.rough_system, fit.network, x, times, planner.rng)
            yield fit.fit(targets, share * rates, are_sampled=True)
