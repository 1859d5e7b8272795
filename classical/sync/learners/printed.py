"""Algorithms 1 and 2 as the paper prints them. They fail, and are here only so that this can be shown.

The paper leaves three things open. The first weights are uniform on (0, 1) for the critic and zero for the
actor, which is admissible for its stable A. Each iteration starts one trajectory from random offsets.
Eq. 21 is implicit in u, so it is read as Eq. 40.
"""

from collections.abc import Callable

import numpy as np

from ...checks import Floats
from ..simulator import Simulator
from .views import GainLayout, Training, Views, Weights, observe

ITERATIONS = 100
LEARNING_RATE = 0.1
DIVERGED = 1e50

Update = Callable[[Floats, Floats, Floats, Floats, Floats, Floats], None]


def least_squares(
    views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int | None = None
) -> Training:
    def update(
        critic: Floats, actor: Floats, steering: Floats, _: Floats, features: Floats, costs: Floats
    ) -> None:
        # Eq. 20: for a quadratic value, ∇Θᵀē is 2Θ.
        critic[:] = np.linalg.lstsq(2 * features, -costs)[0].reshape(critic.shape)
        actor[:] = critic @ steering

    return _iterate(update, views, simulator, generator, iterations)


def actor_critic(
    views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int | None = None
) -> Training:
    def update(
        critic: Floats, actor: Floats, steering: Floats, view: Floats, features: Floats, costs: Floats
    ) -> None:
        # Eq. 39, then Eq. 40 and 42.
        critic -= LEARNING_RATE * ((costs - features @ critic.ravel()) @ features).reshape(critic.shape)
        actor -= LEARNING_RATE * np.outer(view, view @ (critic @ steering - actor))

    return _iterate(update, views, simulator, generator, iterations)


def _iterate(
    update: Update, views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int | None
) -> Training:
    states, layout = views.states, GainLayout(views)
    weights = Weights(generator.random((len(views.influence), states)), np.zeros_like(views.influence))
    history = [weights.watched(views)]
    counts = np.maximum(states**2 * np.diff(views.first_channel) - 1, 1)
    with np.errstate(all="ignore"):
        for _ in range(iterations or ITERATIONS):
            gain = layout.gain(weights.actor)
            trajectory = [simulator.reset(generator.standard_normal((views.agents * states, 1)))]
            for _ in range(counts.max()):
                trajectory.append(simulator.step(gain @ trajectory[-1]))
            errors = np.hstack(trajectory)
            if not np.abs(errors).max() < DIVERGED:
                break
            inputs = gain @ errors
            for agent, count in enumerate(counts):
                rows, view = views.rows(agent), observe(views, agent, errors)[:, : count + 1]
                features = np.einsum("rk,sk->krs", view[:, 1:], view[:states, 1:]).reshape(count, -1) / 2
                costs = _stage_costs(views, agent, view[:states, :count], inputs[:, :count])
                update(
                    weights.critic[rows],
                    weights.actor[rows],
                    _steering(views, agent),
                    view[:, 0],
                    features,
                    costs,
                )
            history.append(weights.watched(views))
    return Training(weights, np.array(history), (len(history) - 1) * int(counts.max()))


def _steering(views: Views, agent: int) -> Floats:
    """(g_i + d_i) B_i R_ii⁻¹, from Eq. 11."""
    own_R = views.R[views.first_member[views.first_channel[agent]]]
    return np.asarray(-views.influence[views.rows(agent)][: views.states] @ np.linalg.pinv(own_R))


def _stage_costs(views: Views, agent: int, own_errors: Floats, inputs: Floats) -> Floats:
    """Eq. 37."""
    costs = (own_errors * (views.Q[agent] @ own_errors)).sum(axis=0)
    for member in range(*views.first_member[views.first_channel[agent : agent + 2]]):
        heard = inputs[slice(*views.first_input[views.members[member] :][:2])]
        costs += (heard * (views.R[member, : len(heard), : len(heard)] @ heard)).sum(axis=0)
    return np.asarray(costs / 2)
