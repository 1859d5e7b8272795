"""`learn` on many networks, and with users' simulators."""

import numpy as np
import pytest
from scipy import linalg
from sync_networks import SIX, carts, lyapunov_cost, radius, six_with

from classical.errors import InputError
from classical.sync import LinearSimulator, Network, example, learn
from classical.sync.examples import LEADERS, PAPER_B

TEAM_OPTIMUM = 375.13846


@pytest.mark.parametrize(
    ("method", "bound"), [("least-squares", 1.05), ("actor-critic", 1.05), ("auto", 1.01)]
)
@pytest.mark.parametrize("seed", [0, 1])
def test_six_agents_come_close_to_the_team_optimum(method, bound, seed):
    policy = learn(SIX, method=method, seed=seed)
    assert policy.certified
    assert policy.stage == ("refined" if method == "auto" else method)
    assert TEAM_OPTIMUM < policy.evaluate().cost < bound * TEAM_OPTIMUM
    assert policy.certificate.spectral_radius == pytest.approx(radius(SIX, policy.gain))
    heard = np.kron(SIX.weights.toarray() + np.eye(6), np.ones((1, 2))) > 0
    assert not policy.gain.toarray()[~heard].any()


@pytest.mark.parametrize(
    ("method", "tolerance"), [("least-squares", 0.01), ("actor-critic", 0.01), ("auto", 1e-4)]
)
def test_one_agent_learns_the_regulator_and_its_value(method, tolerance):
    A, B = LEADERS["paper"], np.array([[0.2, 0.0], [0.02, 0.3]])
    Q, R = np.array([[10, 2], [2, 5.0]]), np.array([[1, 0.3], [0.3, 2]])
    value = linalg.solve_discrete_are(A, B, Q, R)
    policy = learn(Network(A=A, B=[B], graph=[[0]], pinning=[1], Q=Q, R=R), method=method, seed=0)
    expected = np.linalg.solve(R + B.T @ value @ B, B.T @ value @ A)
    np.testing.assert_allclose(policy.gain.toarray(), expected, atol=tolerance)
    np.testing.assert_allclose(policy.critic_history()[-1], value, rtol=0.01)
    assert policy.converged


def test_the_same_seed_gives_the_same_gains():
    first, again, other = (
        learn(SIX, method="least-squares", noise=0.1, seed=seed).gain for seed in (3, 3, 4)
    )
    assert (first != again).nnz == 0
    assert (first != other).nnz > 0


@pytest.mark.parametrize("leader", LEADERS)
@pytest.mark.parametrize(
    "graph", ["six", "chain", "tree", "ring", "two-way-ring", "grid", "tangle", "mixed", "star"]
)
def test_every_graph_and_leader_ends_certified(graph, leader):
    network = example(graph, leader=leader)
    policy = learn(network, seed=0)
    assert policy.certified
    assert radius(network, policy.gain) < 1
    if policy.textbook_gain is not None:
        assert lyapunov_cost(network, policy.gain) <= lyapunov_cost(network, policy.textbook_gain)


@pytest.mark.parametrize("states", [1, 3, 4])
def test_other_state_sizes_with_noise_end_certified(states):
    generator = np.random.default_rng(states)
    A = 1.02 * np.linalg.qr(generator.normal(size=(states, states))).Q
    network = six_with(A=A, B=[generator.normal(0, 0.3, (states, 1 + agent % 2)) for agent in range(6)])
    policy = learn(network, noise=0.1, seed=0)
    assert policy.certified
    assert radius(network, policy.gain) < 1


@pytest.mark.parametrize("method", ["least-squares", "actor-critic", "auto"])
@pytest.mark.parametrize("A", [None, 3 * np.eye(2)])
def test_with_a_simulator_the_networks_own_A_is_never_read(method, A):
    options = {"method": method, "iterations": 5, "seed": 0}
    policy = learn(six_with(A=A), simulator=LinearSimulator(SIX), **options)
    assert policy.certified
    np.testing.assert_allclose(policy.gain.toarray(), learn(SIX, **options).gain.toarray(), atol=1e-4)


def test_a_noisy_simulator_can_be_certified():
    policy = learn(six_with(A=None), simulator=LinearSimulator(SIX, noise=0.2), seed=0)
    assert policy.certified
    assert radius(SIX, policy.gain) < 1


def test_a_noisy_simulator_at_a_fast_rate_gives_gains_as_good_as_the_model_does():
    network = carts("tree", 4, 0.002)
    policy = learn(network, simulator=LinearSimulator(network, noise=0.1), iterations=5, seed=0)
    assert policy.certified
    best = lyapunov_cost(network, learn(network, iterations=5, seed=0).gain)
    assert lyapunov_cost(network, policy.gain) < 1.01 * best


@pytest.mark.parametrize(
    ("method", "iterations", "converged"),
    [
        ("least-squares", 100, True),
        ("least-squares", 3, False),
        ("actor-critic", 4, False),
        ("printed-actor-critic", 100, False),
    ],
)
def test_a_learner_says_whether_it_converged(method, iterations, converged):
    assert learn(SIX, method=method, iterations=iterations, seed=0).converged is converged


def test_a_simulator_that_defies_the_model_is_not_certified():
    plant = six_with(A=LEADERS["exploding"], B=0 * SIX.B)
    policy = learn(six_with(A=None), simulator=LinearSimulator(plant), seed=0)
    assert not policy.certified
    assert "but on the simulator" in policy.failure


def test_an_agent_without_a_working_input_is_named():
    B = PAPER_B * (np.arange(6) != 2)[:, None]
    policy = learn(six_with(A=LEADERS["growing"], B=B), seed=0)
    assert not policy.certified
    assert "No input can stabilise agent 2" in policy.failure


class Transposed(LinearSimulator):
    def step(self, inputs):
        return super().step(inputs).T


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (SIX, {"method": "least_squares"}, "Did you mean 'least-squares'"),
        (SIX, {"noise": -1}, "noise"),
        (SIX, {"simulator": print}, "has no reset"),
        (SIX, {"simulator": Transposed(SIX)}, "simulator.step must return"),
        (SIX, {"simulator": LinearSimulator(SIX), "noise": 0.1}, "built-in simulator"),
        (six_with(A=None), {}, "has no A"),
    ],
)
def test_bad_options_are_named(network, options, message):
    with pytest.raises(InputError, match=message):
        learn(network, **options)
