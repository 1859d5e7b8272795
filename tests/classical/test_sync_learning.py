"""The learners, refinement, and the paper's errors."""

import numpy as np
import pytest
from scipy import linalg

from classical.errors import InputError
from classical.sync import LinearSimulator, Network, example, learn
from classical.sync.analysis.costs import agent_costs
from classical.sync.analysis.references import team_optimum
from classical.sync.examples import LEADERS, PAPER_B
from classical.sync.learners import actor_critic, least_squares
from classical.sync.learners.views import Weights, observe
from classical.sync.model import Model
from classical.sync.neighbourhoods import local_views

TEAM_OPTIMUM = 375.13846
SIX = example("six")


def radius(network, gain):
    """From Eq. 4, with no help from the code under test."""
    B = linalg.block_diag(
        *(matrix[:, :size] for matrix, size in zip(network.B, network.input_sizes, strict=True))
    )
    weights = network.weights.toarray()
    coupling = np.kron(np.diag(weights.sum(1) + network.pinning) - weights, np.eye(network.states))
    loop = np.kron(np.eye(network.agents), network.A) - coupling @ B @ gain.toarray()
    return np.abs(np.linalg.eigvals(loop)).max()


def six_with(**changes):
    return Network(
        **{"A": SIX.A, "B": SIX.B, "graph": SIX.weights, "pinning": SIX.pinning, "Q": 10, **changes}
    )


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


@pytest.mark.parametrize("states", [1, 3, 4])
def test_other_state_sizes_with_noise_end_certified(states):
    generator = np.random.default_rng(states)
    A = 1.02 * np.linalg.qr(generator.normal(size=(states, states))).Q
    network = six_with(A=A, B=[generator.normal(0, 0.3, (states, 1 + agent % 2)) for agent in range(6)])
    policy = learn(network, noise=0.1, seed=0)
    assert policy.certified
    assert radius(network, policy.gain) < 1


def test_a_long_chain_is_refined_until_it_no_longer_amplifies():
    policy = learn(example("chain", agents=400, leader="rotating"), seed=0)
    assert policy.learned_certificate.peak_amplification > 1e4
    assert (policy.certified, policy.stage) == (True, "refined")
    assert policy.peak_amplification < 1e3


@pytest.mark.parametrize(("graph", "agents"), [("star", 2000), ("scale-free", 10_000)])
def test_hubs_learn_stable_gains_from_a_bounded_view(graph, agents):
    policy = learn(example(graph, agents=agents), method="least-squares", seed=0)
    assert policy.certified
    assert np.diff(policy.views.first_channel).max() <= 9


def test_sampling_error_does_not_make_a_slow_mode_run_away():
    assert learn(example("tree", agents=5000, leader="drifting"), method="least-squares", seed=0).certified


def test_a_plant_with_short_steps_is_not_learned_shortsightedly():
    base = example("random", agents=100)
    network = Network(A=[[1, 0.01], [0, 1]], B=[0, 0.01], graph=base.weights, pinning=base.pinning)
    policy = learn(network, method="least-squares", seed=0)
    assert (
        agent_costs(policy.model, policy.gain.toarray()).sum()
        < 1.25 * agent_costs(policy.model, team_optimum(policy.model)).sum()
    )


@pytest.mark.parametrize("method", ["least-squares", "actor-critic", "auto"])
@pytest.mark.parametrize("A", [None, 3 * np.eye(2)])
def test_with_a_simulator_the_networks_own_A_is_never_read(method, A):
    options = {"method": method, "iterations": 5, "seed": 0}
    policy = learn(six_with(A=A), simulator=LinearSimulator(SIX), **options)
    assert policy.certified
    np.testing.assert_allclose(policy.gain.toarray(), learn(SIX, **options).gain.toarray(), atol=1e-4)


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


def test_a_noisy_simulator_can_be_certified():
    policy = learn(six_with(A=None), simulator=LinearSimulator(SIX, noise=0.2), seed=0)
    assert policy.certified
    assert radius(SIX, policy.gain) < 1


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


def test_a_trajectory_follows_the_plant_and_reaches_the_leader():
    network = example("six", leader="rotating")
    policy, start = learn(network, seed=0), np.arange(12.0).reshape(6, 2)
    run = policy.simulate(600, states=start, leader=[1, 0])
    inputs = policy.gain @ run.errors[0].ravel()
    np.testing.assert_allclose(run.states[1], start @ network.A.T + PAPER_B * inputs[:, None])
    paid = 10 * (run.errors[0] ** 2).sum() + (1 + (network.weights > 0).sum(axis=0)) @ inputs**2
    assert policy.simulate(1, states=start, leader=[1, 0]).cost == pytest.approx(paid / 2)
    assert np.linalg.norm(run.leader[-1]) == pytest.approx(1)
    assert np.abs(run.states[-1] - run.leader[-1]).max() < 1e-3


@pytest.mark.parametrize("method", ["printed-least-squares", "printed-actor-critic"])
def test_the_printed_algorithms_destabilise_the_papers_example(method):
    for seed in range(3):
        policy = learn(SIX, method=method, seed=seed)
        assert not policy.certified
        assert radius(SIX, policy.gain) > 1


def test_equation_20_gives_a_negative_value_for_a_positive_cost():
    alone = Network(A=0.5, B=1, graph=[[0]], pinning=[1])
    printed = learn(alone, method="printed-least-squares", iterations=1, seed=0)
    assert printed.critic_history()[-1].item() == pytest.approx(-2)


def test_equation_40_turns_even_the_exact_value_into_an_unstable_gain():
    A, B = LEADERS["paper"], PAPER_B[1:2].T
    value = linalg.solve_discrete_are(A, B, 10 * np.eye(2), np.eye(1))
    assert np.abs(np.linalg.eigvals(A - B @ B.T @ value)).max() > 1


def test_equation_42_moves_the_actor_away_from_its_target():
    alone = Network(A=0.5, B=1, graph=[[0]], pinning=[1])
    printed = learn(alone, method="printed-actor-critic", iterations=1, seed=0)
    target = printed.critic_history()[-1].item()
    assert printed.gain.toarray().item() * target < 0


def test_an_input_also_moves_the_errors_of_neighbours_that_listen_back():
    views, model = local_views(SIX), Model(SIX).dense
    for agent in range(6):
        moved = observe(views, agent, (model.C @ model.B)[:, [agent]].copy())
        np.testing.assert_allclose(views.influence[views.rows(agent)], moved)
    assert views.influence[views.rows(3)][2:].any()


def test_one_trajectory_cannot_determine_the_critic():
    views, simulator = local_views(SIX), LinearSimulator(SIX)
    first = simulator.reset(np.random.default_rng(0).normal(size=(12, 1)))
    view = observe(views, 0, np.hstack([first, *(simulator.step(np.zeros((6, 1))) for _ in range(40))]))
    features = (view[:, None] * view[:2]).reshape(12, -1)
    assert np.linalg.matrix_rank(features, rtol=1e-10) == 3


def test_convergence_does_not_imply_stability():
    network = example("ring", agents=24, leader="rotating")
    policy = learn(network, seed=0)
    assert policy.iterations < least_squares.ITERATIONS
    assert radius(network, policy.learned_gain) > 1
    assert not policy.learned_certificate.stable
    assert policy.certified
    assert radius(network, policy.gain) < 1


def test_the_learned_policy_is_no_nash_equilibrium():
    assert learn(SIX, method="least-squares", seed=0).evaluate().savings.max() > 0.01
