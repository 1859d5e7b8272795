"""Abouheaf and Gueaieb, Algorithms 1 and 2, as printed. They are here to show that they fail.

The paper leaves three things open. The first weights are uniform on (0, 1) for the critic and zero for the
actor, which is admissible for its stable A. Each iteration starts one trajectory from random offsets.
Eq. 21 is implicit in u, so it is read as Eq. 40.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...checks import Floats
from ..simulator import Simulator
from .views import DIVERGED, GainLayout, Training, Views, Weights, has_settled, observe

LEARNING_RATE = 0.1


class _Samples(NamedTuple):
    """What one agent measured along one trajectory."""

    view: Floats
    """ē at the start."""
    features: Floats
    """Z(k+1) of Eq. 35, with a row for each step."""
    costs: Floats
    """The critic's targets of Eq. 37."""


def least_squares(
    views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int
) -> Training:
    """Algorithm 1: evaluate by Eq. 20, and improve by Eq. 21."""
    return _iterate(_solve, views, simulator, generator, iterations)


def actor_critic(
    views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int
) -> Training:
    """Algorithm 2: update the critic by Eq. 39, and the actor by Eq. 40 and 42."""
    return _iterate(_gradient_step, views, simulator, generator, iterations)


def _solve(critic: Floats, actor: Floats, gain_factor: Floats, samples: _Samples) -> None:
    # Eq. 20: for a quadratic value, ∇Θᵀē is 2Θ.
    critic[:] = np.linalg.lstsq(2 * samples.features, -samples.costs)[0].reshape(critic.shape)
    actor[:] = critic @ gain_factor


def _gradient_step(critic: Floats, actor: Floats, gain_factor: Floats, samples: _Samples) -> None:
    view, features, costs = samples
    # Eq. 39
    critic -= LEARNING_RATE * ((costs - features @ critic.ravel()) @ features).reshape(critic.shape)
    # Eq. 42, with the target of Eq. 40
    actor -= LEARNING_RATE * np.outer(view, view @ (critic @ gain_factor - actor))


def _iterate(
    update: Callable[[Floats, Floats, Floats, _Samples], None],
    views: Views,
    simulator: Simulator,
    generator: np.random.Generator,
    iterations: int,
) -> Training:
    states, layout = views.states, GainLayout(views)
    weights = Weights(generator.random((len(views.influence), states)), np.zeros_like(views.influence))
    history = [weights.recorded(views)]
    # Algorithm 2 takes n²N − 1 samples, where N counts the agent and its neighbours.
    counts = np.maximum(states**2 * np.diff(views.first_channel) - 1, 1)
    with np.errstate(all="ignore"):
        for _ in range(iterations):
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
                samples = _Samples(view[:, 0], features, costs)
                update(weights.critic[rows], weights.actor[rows], _gain_factor(views, agent), samples)
            history.append(weights.recorded(views))
    converged = len(history) > iterations and has_settled(history)
    return Training(weights, np.array(history), (len(history) - 1) * int(counts.max()), converged)


def _gain_factor(views: Views, agent: int) -> Floats:
    """The transpose of O_i = (g_i + d_i) R_ii⁻¹ B_iᵀ, from Eq. 11."""
    own_R = views.R[views.first_member[views.first_channel[agent]]]
    return np.asarray(-views.influence[views.rows(agent)][: views.states] @ np.linalg.pinv(own_R))


def _stage_costs(views: Views, agent: int, own_errors: Floats, inputs: Floats) -> Floats:
    """Eq. 37."""
    costs = (own_errors * (views.Q[agent] @ own_errors)).sum(axis=0)
    first, last = views.first_channel[agent], views.first_channel[agent + 1]
    for member in range(views.first_member[first], views.first_member[last]):
        source = views.members[member]
        applied = inputs[views.first_input[source] : views.first_input[source + 1]]
        costs += (applied * (views.R[member, : len(applied), : len(applied)] @ applied)).sum(axis=0)
    return np.asarray(costs / 2)
