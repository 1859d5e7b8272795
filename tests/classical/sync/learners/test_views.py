"""What an agent sees, and the form of its value and its policy."""

import numpy as np
import pytest
from sync_networks import SIX

from classical.sync import learn
from classical.sync.learners import actor_critic, least_squares
from classical.sync.learners.views import GainLayout, Weights, observe, value_gradient
from classical.sync.model import Model
from classical.sync.neighbourhoods import local_views


def test_an_agent_learns_from_its_neighbours_measurements_alone():
    views, generator = local_views(SIX), np.random.default_rng(0)
    errors, inputs = generator.normal(size=(12, 90)), generator.normal(size=(6, 80))

    def learned_by_agent_3(changed):
        shifted_errors, shifted_inputs = errors.copy(), inputs.copy()
        shifted_errors[2 * changed : 2 * changed + 2] += 1
        shifted_inputs[changed] += 1
        weights, averages = Weights.zeros(views), actor_critic.Averages(*np.zeros((3, 6)))
        least_squares.update_agents(views, weights, shifted_errors, shifted_inputs, 2, 10.0)
        step = [
            part.copy() for part in (shifted_errors[:, :1], shifted_inputs[:, :1], shifted_errors[:, 1:2])
        ]
        actor_critic.update_agents(views, weights, averages, 1.0, *step)
        return np.hstack(weights)[views.rows(3)].tobytes()

    assert len({learned_by_agent_3(stranger) for stranger in (1, 2, 4, 5)}) == 1
    assert learned_by_agent_3(0) != learned_by_agent_3(1)


def test_an_input_also_moves_the_errors_of_neighbours_that_listen_back():
    views, model = local_views(SIX), Model(SIX).dense
    for agent in range(6):
        moved = observe(views, agent, (model.C @ model.B)[:, [agent]].copy())
        np.testing.assert_allclose(views.influence[views.rows(agent)], moved)
    assert views.influence[views.rows(3)][2:].any()


def test_the_value_is_that_of_equation_8():
    policy, agent = learn(SIX, method="least-squares", iterations=3, seed=0), 1
    view = np.random.default_rng(0).normal(size=(6, 1))
    gradient = value_gradient(policy.training.weights.critic[policy.views.rows(agent)], view)
    assert np.vdot(view, gradient) == pytest.approx(
        (view[:2].T @ policy.critic_history(agent)[-1] @ view).item()
    )


def test_the_policy_is_that_of_equation_34():
    views, generator = local_views(SIX), np.random.default_rng(0)
    actor, errors = generator.normal(size=views.influence.shape), generator.normal(size=(12, 1))
    inputs = actor_critic.act(views, actor, errors)
    own_and_neighbours = errors.reshape(6, 2)[[1, 2, 4]].ravel()
    assert inputs[1, 0] == pytest.approx(actor[views.rows(1), 0] @ own_and_neighbours)
    np.testing.assert_allclose(GainLayout(views).gain(actor) @ errors, inputs)
