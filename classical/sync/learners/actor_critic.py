"""Abouheaf and Gueaieb, Algorithm 2, repaired: an online actor and critic that invert no matrix."""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Floats
from ...compiled import kernel
from ...progress import progress
from ..simulator import Simulator
from .small_matrices import inner
from .views import Training, Views, Weights, has_settled, observe, value_gradient

EPISODES_PER_ITERATION = 60
EPISODE_STEPS = 5
CRITIC_RATE = ACTOR_RATE = 0.1
AVERAGING_RATE = 0.01


class Averages(NamedTuple):
    """Each agent's running means. They make the steps independent of the errors' units."""

    baseline: Floats
    """Of the temporal difference. It absorbs the cost that agents out of view cause."""
    feature_power: Floats
    error_power: Floats


def train(views: Views, simulator: Simulator, generator: np.random.Generator, iterations: int) -> Training:
    """An iteration is a fixed number of episodes. The actor is averaged over the second half of them."""
    weights, averages = Weights.zeros(views), Averages(*np.zeros((3, views.agents)))
    history = [weights.recorded(views)]
    actor_sum, averaged, steps = np.zeros_like(weights.actor), 0, 0
    with progress("Actor and critic", iterations) as advance, np.errstate(all="ignore"):
        for iteration in range(iterations):
            updated = weights.copy()
            for _ in range(EPISODES_PER_ITERATION):
                errors = simulator.reset(generator.standard_normal((views.agents * views.states, 1)))
                for _ in range(EPISODE_STEPS):
                    inputs = act(views, updated.actor, errors)
                    next_errors = simulator.step(inputs)
                    steps += 1
                    rate = max(1 / steps, AVERAGING_RATE)
                    update_agents(views, updated, averages, rate, errors, inputs, next_errors)
                    errors = next_errors
                if iteration >= iterations // 2:
                    actor_sum += updated.actor
                    averaged += 1
            if updated.have_diverged():
                return Training(weights, np.array(history), steps, converged=False)
            weights = updated
            history.append(weights.recorded(views))
            advance(1)
    weights = Weights(weights.critic, actor_sum / averaged)
    return Training(weights, np.array(history), steps, has_settled(history))


@kernel
def act(views: Views, actor: Floats, errors: Floats) -> Floats:
    """Eq. 34, u_i = Φ_i ē_i, for all agents. `errors` and the result are single stacked columns."""
    inputs = np.zeros((views.first_input[-1], 1))
    for agent in range(len(views.Q)):
        view = observe(views, agent, errors)
        first_row, first_input = views.first_channel[agent] * views.Q.shape[1], views.first_input[agent]
        for control in range(views.first_input[agent + 1] - first_input):
            for row in range(len(view)):
                inputs[first_input + control, 0] += actor[first_row + row, control] * view[row, 0]
    return inputs


@kernel
def update_agents(
    views: Views,
    weights: Weights,
    averages: Averages,
    rate: float,
    errors: Floats,
    inputs: Floats,
    next_errors: Floats,
) -> None:
    """One normalised gradient step of every critic and actor, in place: Eq. 39 and 42, corrected.

    The temporal-difference error is that of Bellman's Eq. 9. `rate` is this step's weight in the mean powers.
    """
    states = views.Q.shape[1]
    for agent in range(len(views.Q)):
        first, last = views.first_channel[agent], views.first_channel[agent + 1]
        critic = weights.critic[first * states : last * states]
        view, next_view = observe(views, agent, errors), observe(views, agent, next_errors)
        next_gradient = value_gradient(critic, next_view)
        change_of_value = (inner(next_view, next_gradient) - inner(view, value_gradient(critic, view))) / 2
        td_error = _stage_cost(views, agent, view, inputs) + change_of_value - averages.baseline[agent]
        averages.baseline[agent] += AVERAGING_RATE * td_error
        feature_power = _feature_power(view, states)
        averages.feature_power[agent] += rate * (feature_power - averages.feature_power[agent])
        error_power = inner(view, view)
        averages.error_power[agent] += rate * (error_power - averages.error_power[agent])
        if error_power > 0:
            power = averages.feature_power[agent] + feature_power
            _step_critic(critic, view, CRITIC_RATE * td_error / power)
            _step_actor(
                weights.actor[first * states : last * states],
                critic,
                views.influence[first * states : last * states],
                views.R[views.first_member[first]],
                inputs[views.first_input[agent] : views.first_input[agent + 1]],
                view,
                next_gradient,
                ACTOR_RATE / (averages.error_power[agent] + error_power),
            )


@kernel
def _stage_cost(views: Views, agent: int, view: Floats, inputs: Floats) -> float:
    """Eq. 6."""
    cost = _quadratic(views.Q[agent], view[: views.Q.shape[1]])
    first, last = views.first_channel[agent], views.first_channel[agent + 1]
    for member in range(views.first_member[first], views.first_member[last]):
        source = views.members[member]
        applied = inputs[views.first_input[source] : views.first_input[source + 1]]
        cost += _quadratic(views.R[member], applied)
    return cost / 2


@kernel
def _feature(view: Floats, row: int, state: int, states: int) -> float:
    """An entry of Z in Eq. 35: the derivative of the value by one weight of the critic."""
    return float(view[row, 0] * view[state, 0] * (0.5 if row < states else 1.0))


@kernel
def _feature_power(view: Floats, states: int) -> float:
    power = 0.0
    for row in range(len(view)):
        for state in range(states):
            power += _feature(view, row, state, states) ** 2
    return power


@kernel
def _step_critic(critic: Floats, view: Floats, step: float) -> None:
    rows, states = critic.shape
    for row in range(rows):
        for state in range(states):
            critic[row, state] += step * _feature(view, row, state, states)


@kernel
def _step_actor(
    actor: Floats,
    critic: Floats,
    influence: Floats,
    R: Floats,
    own_input: Floats,
    view: Floats,
    next_gradient: Floats,
    step: float,
) -> None:
    """Descend R u + GᵀP ē(k+1), scaled by a bound on its curvature."""
    curvature = math.sqrt(inner(R, R)) + inner(influence, influence) * math.sqrt(inner(critic, critic))
    for control in range(len(own_input)):
        gradient = 0.0
        for other in range(len(own_input)):
            gradient += R[control, other] * own_input[other, 0]
        for row in range(len(view)):
            gradient += influence[row, control] * next_gradient[row, 0]
        for row in range(len(view)):
            actor[row, control] -= step / curvature * gradient * view[row, 0]


@kernel
def _quadratic(weight: Floats, vector: Floats) -> float:
    total = 0.0
    for left in range(len(vector)):
        for right in range(len(vector)):
            total += vector[left, 0] * weight[left, right] * vector[right, 0]
    return total
