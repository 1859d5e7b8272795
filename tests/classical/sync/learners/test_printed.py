"""The algorithms as printed, and the paper's errors."""

import numpy as np
import pytest
from scipy import linalg
from sync_networks import SIX, radius

from classical.sync import LinearSimulator, Network, learn
from classical.sync.examples import LEADERS, PAPER_B
from classical.sync.learners import printed
from classical.sync.learners.views import observe
from classical.sync.neighbourhoods import local_views


@pytest.mark.parametrize("method", ["printed-least-squares", "printed-actor-critic"])
def test_the_printed_algorithms_destabilise_the_papers_example(method):
    for seed in range(3):
        policy = learn(SIX, method=method, seed=seed)
        assert not policy.certified
        assert radius(SIX, policy.gain) > 1


def test_equation_20_gives_a_negative_value_for_a_positive_cost():
    alone = Network(A=0.5, B=1, graph=[[0]], pinning=[1])
    policy = learn(alone, method="printed-least-squares", iterations=1, seed=0)
    assert policy.critic_history()[-1].item() == pytest.approx(-2)


def test_equation_40_turns_even_the_exact_value_into_an_unstable_gain():
    A, B = LEADERS["paper"], PAPER_B[1:2].T
    value = linalg.solve_discrete_are(A, B, 10 * np.eye(2), np.eye(1))
    assert np.abs(np.linalg.eigvals(A - B @ B.T @ value)).max() > 1


def test_equation_42_moves_the_actor_away_from_its_target():
    alone = Network(A=0.5, B=1, graph=[[0]], pinning=[1])
    policy = learn(alone, method="printed-actor-critic", iterations=1, seed=0)
    target = policy.critic_history()[-1].item()
    assert policy.gain.toarray().item() * target < 0


def test_one_trajectory_cannot_determine_the_critic():
    views, simulator = local_views(SIX), LinearSimulator(SIX)
    first = simulator.reset(np.random.default_rng(0).normal(size=(12, 1)))
    view = observe(views, 0, np.hstack([first, *(simulator.step(np.zeros((6, 1))) for _ in range(40))]))
    features = (view[:, None] * view[:2]).reshape(12, -1)
    assert np.linalg.matrix_rank(features, rtol=1e-10) == 3


def test_one_printed_iteration_follows_the_equations():
    class FromOne(LinearSimulator):
        def reset(self, offsets):
            return super().reset(-np.ones_like(offsets) / 2)

    alone = Network(A=0.5, B=3, graph=[[0]], pinning=[2], Q=4, R=5)
    arguments = (local_views(alone), FromOne(alone), np.random.default_rng(0), 1)
    # ε goes from 1 to 0.5. These are Z (Eq. 35), the cost (Eq. 37) and O (Eq. 11).
    feature, cost, factor = 0.5**2 / 2, 4 / 2, 2 * 3 / 5

    critic, actor = printed.least_squares(*arguments).weights
    assert 2 * feature * critic.item() == pytest.approx(-cost)  # Eq. 20
    assert actor.item() == pytest.approx(factor * critic.item())  # Eq. 21

    training = printed.actor_critic(*arguments)
    before, after = training.history.ravel()
    assert after == pytest.approx(before - 0.1 * (cost - before * feature) * feature)  # Eq. 39
    assert training.weights.actor.item() == pytest.approx(-0.1 * factor * after)  # Eq. 40 and 42
