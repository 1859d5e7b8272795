"""The stages of the default method. Each offers a critic, and training ends with the first that is good."""

from collections.abc import Iterable

from ..core.deadline import Deadline
from ..core.feedback import Critic
from .actor import NeuralActor
from .assessment import Assessment
from .local_models import LocalModels
from .network_trainer import NetworkTrainer
from .patches import patched_critics
from .selection import Selection
from .settings import SETTINGS
from .tables import table_critics
from .validation import Validation


def train(selection: Selection) -> None:
    """Offer better and better critics, until one is good enough."""
    validation = selection.validation
    trainer, is_linear = NetworkTrainer(validation, selection.allowance), validation.models.agree()
    first = selection.offer([quadratic_critic(validation, is_linear)])
    if is_linear and _is_good(first):
        return
    is_tabulated = len(validation.region) <= 2 and _tabulate(selection)
    if not is_tabulated:
        _train_network(selection, trainer)
    if validation.suits_an_actor:
        _train_actor(selection, trainer)
    if not is_tabulated and (best := selection.best) and best.late_miss > SETTINGS.late_miss:
        selection.offer(trainer.act(best.feedback.critic, SETTINGS.late_efforts, is_late=True))


def _train_network(selection: Selection, trainer: NetworkTrainer) -> None:
    """Offer a network that imitates plans, and then, unless that is enough, rounds of policy iteration."""
    validation, has_many_plans = selection.validation, selection.validation.has_many_plans
    if validation.needs_paths:
        # Plans only give a rough start. Their sharp ridges would be wrong.
        list(trainer.imitate([SETTINGS.brief_effort], share=0.2))
    else:
        efforts = SETTINGS.efforts[: None if validation.is_noise_weak else 1] if has_many_plans else (1,)
        _offer_with_patch(selection, trainer.imitate(efforts))
        # Plans allow for noise only to first order, so unless it is weak, their values need paths.
        shares = SETTINGS.tolerable if has_many_plans else SETTINGS.good
        if validation.is_noise_weak and _is_good(selection.best, shares):
            return
    for effort in SETTINGS.path_efforts:
        best = _offer_with_patch(selection, trainer.iterate(effort))
        if best is None or _is_good(best, SETTINGS.good_after_paths):
            return


def _train_actor(selection: Selection, trainer: NetworkTrainer) -> None:
    """While some paths from the box miss their values, offer an actor, and then one with lower costs."""
    selection.allowance()  # With no time for the stage, its check is left out too.
    if (best := selection.best) and best.tail > SETTINGS.tail[1]:
        best = selection.offer(trainer.act(best.feedback.critic, SETTINGS.actor_efforts, is_late=False))
    if best and isinstance(actor := best.feedback.critic, NeuralActor) and best.tail > SETTINGS.gradient_tail:
        selection.offer(trainer.improve(actor))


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
