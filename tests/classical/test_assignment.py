"""The choice rule, the optimum and the paper's coordinators, against brute force and the paper's tables."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from classical.assignment.dissertation import approach1, approach2, coins
from classical.assignment.dissertation import fictitious_play as fictitious
from classical.assignment.dissertation.choice import assignment_probabilities, draw_assignments, permutations
from classical.assignment.dissertation.intentions import compute_intentions
from classical.assignment.distances import as_columns
from classical.assignment.hungarian import Hungarian
from classical.assignment.matching import best_matching
from classical.assignment.optimum import optimum
from classical.assignment.posterior import INVALID, Posterior, exact_sampler, optimal_distributions
from classical.assignment.simulation import simulate
from classical.assignment.swarm import checked_swarm, paper_case
from classical.pool import Pool

ACCEPTANCE = np.array([[0.5, 0.2, 0.3], [0.3, 0.6, 0.1], [0.2, 0.2, 0.6]])
BY_HAND = [0.30, 0.20, 0.03, 0.07, 0.12, 0.28]
seeds = st.integers(0, 10**6)


def tally(assignments):
    return [(assignments == row).all(axis=1).sum() for row in permutations(assignments.shape[1])]


def coin_pool(seed=0):
    rng = np.random.default_rng(seed)
    return Pool(
        coins.LEVELS, lambda wanted: {key: coins.exact_coins(key, n, rng) for key, n in wanted.items()}
    )


def test_the_choice_rule_matches_a_table_worked_by_hand(fits):
    assert assignment_probabilities(ACCEPTANCE, permutations(3)) == pytest.approx(BY_HAND)
    drawn = draw_assignments(ACCEPTANCE, 20_000, np.random.default_rng(0))
    assert fits(tally(drawn), BY_HAND)
    assert not fits(tally(drawn[:, ::-1]), BY_HAND)


def test_table_4_2_leaves_the_second_agent_no_share_of_a_taken_target():
    given_last = assignment_probabilities(ACCEPTANCE, np.array([[2, 0, 1], [2, 1, 0]]))
    assert given_last / given_last.sum() == pytest.approx([ACCEPTANCE[1, 0], 1 - ACCEPTANCE[1, 0]])


def test_the_choice_rule_signals():
    """What agent 0 privately sets changes what agent 1 sees, which no shared entangled state allows."""
    takes_first = permutations(3)[:, 1] == 0
    eager, shy = ACCEPTANCE.copy(), ACCEPTANCE.copy()
    eager[0, 0], shy[0, 0] = 1, 0
    seen = [assignment_probabilities(each, permutations(3))[takes_first].sum() for each in (eager, shy)]
    assert seen == pytest.approx([0, 0.3])


@given(seeds, st.integers(2, 6))
def test_the_choice_rule_is_a_distribution(seed, agents):
    acceptance = np.random.default_rng(seed).choice([0, 1, 0.2, 0.7], (agents, agents))
    assert assignment_probabilities(acceptance, permutations(agents)).sum() == pytest.approx(1)


def test_eq_171_survives_where_the_printed_form_underflows():
    targets, out = np.array([[40.0, 0], [0, 40.01]]), np.empty(2)
    assert np.exp(-(targets**2).sum(axis=1) / 2).sum() == 0
    compute_intentions(np.zeros(2), as_columns(targets), 2.0, out)
    assert out[0] == pytest.approx(1 / (1 + math.exp((40**2 - 40.01**2) / 2)))


@given(seeds, st.integers(1, 12), st.integers(0, 4), st.booleans())
def test_the_matching_is_scipys_and_its_prices_prove_it(seed, agents, spare, tied):
    rng = np.random.default_rng(seed)
    points, targets = (
        rng.normal(size=(count, 2)).round(0 if tied else 9) for count in (agents, agents + spare)
    )
    distances = cdist(points, targets, "sqeuclidean")
    for nearest in (None, distances.argmin(axis=1)):
        choice, prices = best_matching(points, targets, nearest)
        assert len(set(choice)) == agents
        paid = distances[range(agents), choice]
        assert paid.sum() == pytest.approx(distances[linear_sum_assignment(distances)].sum())
        assert (distances + prices).min(axis=1) == pytest.approx(paid + prices[choice])
        assert not np.delete(prices, choice).any()


@pytest.mark.parametrize(
    ("case", "bound", "stepped"),
    [
        ("I", 11.966637, 12.254995),
        ("II", 16.410345, 16.698703),
        ("III", 23.380332, 23.957048),
        ("IV", 45.547984, 46.701416),
    ],
)
def test_the_optimum_of_the_papers_cases(case, bound, stepped):
    assert optimum(checked_swarm(*paper_case(case))) == pytest.approx((bound, stepped), abs=1e-6)


@given(seeds, st.integers(1, 4), st.integers(0, 2), st.sampled_from([2, 3]))
def test_the_optimum_is_the_sum_over_all_matchings(seed, agents, spare, dimensions):
    rng = np.random.default_rng(seed)
    points, targets = rng.normal(size=(agents, dimensions)), rng.normal(size=(agents + spare, dimensions))
    weights = np.exp(-cdist(points, targets, "sqeuclidean") / (2 * 0.1 * 10.01))
    total = sum(
        weights[range(agents), list(order)].prod()
        for order in itertools.permutations(range(len(targets)), agents)
    )
    expected = 0.1 * (agents * dimensions / 2 * math.log(1001) - math.log(total))
    assert optimum(checked_swarm(points, targets)).bound == pytest.approx(expected)


def test_teams_on_one_target_cost_what_their_members_would_alone():
    team, alone = checked_swarm(np.zeros((3, 2)), [[6, 0]], beta=3), checked_swarm([[0, 0]], [[6, 0]])
    assert optimum(team).bound == pytest.approx(3 * optimum(alone).bound)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_one_agent_costs_the_closed_form_and_the_steadying_term_has_zero_mean(dimensions):
    swarm = checked_swarm(np.zeros((1, dimensions)), 6 * np.eye(dimensions)[:1])
    runs = simulate(swarm, lambda runs: Hungarian(swarm, period=10**6), 1500, seed=0)
    expected = 36 / 20.02 + 0.05 * dimensions * (1 / np.arange(1, 1001)).sum()
    assert runs.steadied_costs == pytest.approx(expected)
    assert abs(runs.costs.mean() - expected) < 3 * runs.costs.std() / math.sqrt(1500)


def test_the_papers_noise_figure_is_a_variance():
    """Read as σ = 0.1, even a fixed assignment would cost a quarter less than the printed 12.6 to 12.9."""
    swarm = checked_swarm(*paper_case("I"), variance=0.1**2)
    assert simulate(swarm, lambda runs: Hungarian(swarm, period=10**6), 20, seed=0).costs.mean() < 9.6


@given(seeds, st.integers(1, 3))
def test_expected_utilities_are_the_sum_over_all_profiles(seed, beta):
    rng, agents, targets, me = np.random.default_rng(seed), 5, 3, 2
    beliefs, wishes = rng.dirichlet(np.ones(targets), (2, agents))

    def worth(team, target):
        return wishes[team, target].sum() * (len(team) == beta)

    expected, others = np.zeros(targets), [0, 1, 3, 4]
    for profile, target in itertools.product(itertools.product(range(targets), repeat=4), range(targets)):
        team = [agent for agent, choice in zip(others, profile, strict=True) if choice == target]
        expected[target] += beliefs[others, profile].prod() * (
            worth([*team, me], target) - worth(team, target)
        )
    earlier, later = np.zeros((2, 2, beta + 1, targets))
    earlier[fictitious.PROBABILITY, 0] = later[fictitious.PROBABILITY, 0] = 1
    for agent in others:
        group = earlier if agent < me else later
        fictitious.add_agent(group, beliefs[agent], wishes[agent], group)
    utilities = np.empty(targets)
    fictitious.expected_utilities(earlier, later, wishes[me], utilities)
    assert utilities == pytest.approx(expected)


def test_taking_turns_parts_agents_that_share_a_point():
    swarm = checked_swarm(*paper_case("IV"), variance=0)
    assert simulate(swarm, lambda runs: fictitious.FictitiousPlay(swarm, runs), 1, seed=0).distinct.all()


@given(seeds, st.floats(0.001, 0.5))
def test_approach1_turns_the_angles_as_printed_and_renormalises(seed, dt):
    weights = np.random.default_rng(seed).dirichlet(np.ones(4))
    angles = 2 * np.arcsin(np.sqrt(weights))
    rate = 0.3 + 10 * (np.pi - angles[1])
    rates = np.full(4, -rate * np.sin(angles[1]) / np.delete(np.sin(angles), 1).sum())
    rates[1] = rate
    printed = np.sin(np.clip(angles + dt * rates, 0, np.pi) / 2) ** 2
    approach1.update_angles(weights, 1, 0.3, 10.0, dt)
    assert weights == pytest.approx(printed / printed.sum(), abs=1e-9)


def test_approach1_can_leave_a_target_that_holds_all_its_weight():
    weights = np.array([1.0, 0, 0])
    for _ in range(100):
        approach1.update_angles(weights, 2, 0.0, 10.0, 0.01)
    assert weights[2] > 0.99


@pytest.mark.parametrize("dt", [0.01, 0.2])
def test_the_replicator_step_solves_eq_187_where_an_euler_step_goes_negative(dt):
    starts, targets = np.random.default_rng(0).normal(size=(2, 3, 2))
    wishes = np.exp(-cdist(starts, targets, "sqeuclidean") / 2)
    drawn = (wishes / wishes.sum(axis=1, keepdims=True))[range(3), [2, 0, 1], None]
    utilities = np.where(np.eye(3)[[2, 0, 1]], 10 + 10 * drawn, -10 * drawn)

    def rate(time, flat):
        shares = flat.reshape(3, 3)
        return (shares * (utilities - (shares * utilities).sum(axis=0))).ravel()

    acceptance, first = ACCEPTANCE[None].copy(), ACCEPTANCE.ravel()
    approach2.replicator_step(starts[None], as_columns(targets), 2.0, np.array([[2, 0, 1]]), dt, acceptance)
    assert acceptance.ravel() == pytest.approx(
        solve_ivp(rate, (0, dt), first, rtol=1e-10, atol=1e-12).y[:, -1]
    )
    assert ((first + dt * rate(0, first)).min() < 0) == (dt > 1 / 30)


def test_approach2_draws_by_the_choice_rule_and_steers_by_the_conditional_vector(fits):
    acceptance, pool = np.tile(ACCEPTANCE, (20_000, 1, 1)), coin_pool()
    choices, conditional = np.empty((20_000, 3), np.int64), np.empty_like(acceptance)
    keys = coins.prepare_tosses(acceptance, 1, pool, np.random.default_rng(1))
    approach2.draw_assignment(acceptance, keys, pool.draws, choices, conditional)
    assert fits(tally(choices), BY_HAND)
    assert pool.used == 2 * 20_000 + (choices[:, 0] > 0).sum()
    run = np.flatnonzero((choices == [2, 0, 1]).all(axis=1))[0]
    assert conditional[run] == pytest.approx(np.array([[0.5, 0.1, 0.4], [0.3, 0.7, 0], [0, 1, 0]]))


@pytest.mark.parametrize("probability", [0.002, 0.3141, 0.998])
def test_rounding_to_levels_keeps_the_mean(probability):
    keys = coins.prepare_tosses(np.full(200_000, probability), 1, coin_pool(), np.random.default_rng(0))
    assert np.mean([coins.level_probability(key) for key in keys.tolist()]) == pytest.approx(
        probability, abs=1e-4
    )


def test_decided_choices_use_no_draw():
    pool = coin_pool()
    keys = coins.prepare_tosses(np.array([0, 0.0009, 0.9991, 1]), 10, pool, np.random.default_rng(0))
    assert keys.tolist() == [coins.NEVER, coins.NEVER, coins.ALWAYS, coins.ALWAYS]
    assert not pool.usage()


def test_the_posterior_steers_down_the_gradient_of_the_optimum():
    starts, targets = np.random.default_rng(3).normal(size=(2, 3, 2))
    swarm, nudge = checked_swarm(starts, targets), np.zeros((3, 2))
    nudge[1, 0] = 1e-5
    slope = (optimum(checked_swarm(starts + nudge, targets)).bound - optimum(swarm).bound) / 1e-5
    steering = Posterior(swarm, shots=200_000, sampler=exact_sampler(np.random.default_rng(0)))
    assert (steering.aims(starts[None], 10.01, 0.01)[0] - starts)[1, 0] / 10.01 == pytest.approx(
        -slope, abs=1e-3
    )
    assert optimal_distributions(starts[None], targets, 1e-300).max() == 1


def test_the_posterior_never_steers_by_an_invalid_shot():
    swarm = checked_swarm(np.zeros((2, 2)), [[1, 0], [-1, 0]])
    answers = iter([[INVALID, 0, INVALID], [INVALID] * 3])
    steering = Posterior(swarm, shots=3, sampler=lambda distributions, shots: np.array([next(answers)]))
    for remaining in (10.01, 9.0):
        assert steering.aims(swarm.agents[None], remaining, 0.01)[0].tolist() == [[1, 0], [-1, 0]]
