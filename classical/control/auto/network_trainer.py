"""Trains a neural critic on plans and on noisy paths, and an actor on plans and on its own paths."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from ...checks import Floats
from ..core.deadline import Deadline, OutOfTime
from ..core.feedback import Critic
from .actor import NeuralActor
from .actor_fitting import ActorFit
from .descent import learning_rates
from .fitting import CriticFit
from .imitation import Demonstrations, draw_starts
from .policy_gradient import PolicyGradient
from .policy_iteration import sampled_targets
from .settings import SETTINGS
from .validation import Validation


class NetworkTrainer:
    """Each method yields the model after each iteration. `allowance` gives the time for another round."""

    def __init__(self, validation: Validation, allowance: Callable[[], Deadline]) -> None:
        self._validation, self._allowance = validation, allowance
        self._demonstrations = Demonstrations(validation)

    def imitate(self, efforts: Iterable[float], share: float = 1) -> Iterator[Critic]:
        """Fit the critic to plans, in rounds that may each take this `share` of the time."""

        def learn(rates: Floats) -> Critic:
            return self._critic_fit.fit(self._demonstrations.targets(), rates, are_sampled=False)

        return self._rounds(learn, None, efforts, share=share)

    def act(self, critic: Critic, efforts: Iterable[float], is_late: bool) -> Iterator[Critic]:
        """Fit an actor to plans. A late one serves only the states that are far from the goal too late."""
        fit = ActorFit(self._validation, critic, is_late)

        def learn(rates: Floats) -> Critic:
            targets = self._demonstrations.targets(SETTINGS.room * fit.sizes)
            return fit.fit(targets, SETTINGS.actor_rate * rates)

        return self._rounds(learn, critic, efforts, are_late=is_late)

    def improve(self, actor: NeuralActor) -> Iterator[Critic]:
        """Lower the cost of an actor's own paths."""
        deadline, (most, work) = self._allowance(), SETTINGS.gradient_iterations
        descent = PolicyGradient(self._validation, actor, self._demonstrations.targets())
        for rates in learning_rates(min(most, work / len(descent.grid)), SETTINGS.gradient_steps, deadline):
            yield descent.improve(SETTINGS.gradient_rate * rates)

    def iterate(self, effort: float) -> Iterator[Critic]:
        """Policy iteration: fit the costs of noisy paths under the critic's own control."""
        system, planner, fit = self._validation.system, self._validation.planner, self._critic_fit
        size = min(1, SETTINGS.full_effort_states / system.problem.states)
        length, steps = len(planner.clock.grid(SETTINGS.path_fineness)), int(size * SETTINGS.steps_on_paths)
        paths = int(size * np.clip(SETTINGS.path_steps / length, *SETTINGS.paths))
        share = 1 if self._validation.needs_paths else SETTINGS.refining_rate
        for rates in learning_rates(effort * SETTINGS.policy_iterations, steps, self._allowance()):
            x, begin = map(system.tensor, draw_starts(planner, paths))
            if system.problem.start is not None:
                x[: int(SETTINGS.start_share * paths)] = system.tensor(system.problem.start)
            times = planner.times(begin, system.problem.horizon, SETTINGS.path_fineness)
            targets = sampled_targets(planner.rough_system, fit.network, x, times, planner.rng)
            yield fit.fit(targets, share * rates, are_sampled=True)

    @cached_property
    def _critic_fit(self) -> CriticFit:
        return CriticFit(self._validation, self._demonstrations.near_test_plans())

    def _rounds(
        self, learn: Callable[[Floats], Critic], guide: Critic | None, efforts: Iterable[float],
        share: float = 1, are_late: bool = False,
    ) -> Iterator[Critic]:  # fmt: skip
        """As many as time allows. Each adds plans from the latest model's paths, and learns from all."""
        with suppress(OutOfTime):
            for effort in efforts:
                deadline, iterations = self._allowance().part(share), effort * SETTINGS.imitation_iterations
                self._demonstrations.add(guide, deadline.part(0.4), are_late)
                for rates in learning_rates(iterations, SETTINGS.steps_per_iteration, deadline.part()):
                    yield (guide := learn(rates))
