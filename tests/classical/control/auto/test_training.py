"""The default method on robots and in many dimensions, against IPOPT's optima and closed forms."""

import _thread
import dataclasses
import warnings

import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp

from classical.control import Policy, Problem, examples, linear, simulate, solve
from classical.control.auto import discrete_riccati, fitting, training, zero_order_hold
from classical.errors import InputError, RunError
from qagents.benchmarks.suites._control_cases import hjb
from qagents.benchmarks.suites._ipopt import least_costs
from qagents.benchmarks.suites._robots import ROBOTS


def over_optimum(policy, model, starts, guesses=8):
    costs = simulate(policy.problem, policy, starts, noise=False).costs
    return costs / least_costs(model, starts, guesses) - 1


@pytest.fixture(scope="module")
def cart_pole():
    """With the first stage of training only."""
    with pytest.MonkeyPatch.context() as patch, torch.device("meta"):
        patch.setattr(training, "SETTINGS", dataclasses.replace(training.SETTINGS, efforts=(1,), late_miss=1))
        return solve(ROBOTS["cart-pole"].problem(), seed=0)


def test_a_cart_pole_swings_up_as_the_best_plan_does(cart_pole):
    assert cart_pole.simulate(paths=1, noise=False).costs[0] == pytest.approx(7.0577, rel=0.005)
    assert cart_pole.gap.mean < 0.005
    assert (
        np.median(over_optimum(cart_pole, ROBOTS["cart-pole"], ROBOTS["cart-pole"].random_states(5))) < 0.05
    )


def test_no_value_is_negative_unless_a_cost_is(monkeypatch):
    with monkeypatch.context() as patch:
        offering(patch, lambda critic: dataclasses.replace(critic, a=critic.a - 0.1))
        assert solve(examples.scalar(), seed=0).value([[0.0], [0.9]], 0.0) == pytest.approx(
            [0, 1.2634], abs=0.002
        )
    rewarded = dataclasses.replace(examples.scalar(), terminal_cost=lambda x: 5 * x[:, 0] ** 2 - 2)
    assert solve(rewarded, seed=0).value([0.9], 0.0) == pytest.approx(1.3634 - 2, abs=0.002)


def test_a_pole_that_starts_upright_has_almost_no_cost_to_go(cart_pole):
    assert cart_pole.value([0, 0, 0, 0], 0) < 0.02 * cart_pole.cost.mean


def test_a_policy_for_a_varying_b_runs_without_the_problem_also_with_a_hold(cart_pole, tmp_path):
    held = cart_pole.held(0.05)
    held.save(tmp_path)
    loaded, x = Policy.load(tmp_path), cart_pole.region.T / 4
    assert np.array_equal(loaded(x, [0.1, 2]), held(x, [0.1, 2]))
    assert loaded(x[0], 0.1) == pytest.approx(held(x, 0.1)[0])
    plain, fitted = (each.simulate(hold=0.05, seed=1).cost.mean for each in (cart_pole, held))
    assert fitted - 7.0577 < 0.6 * (plain - 7.0577)


@pytest.mark.parametrize("steepness", [40, 900])
@pytest.mark.usefixtures("brief_networks")
def test_a_barrier_that_is_stiff_or_overflows_in_a_corner_is_no_reason_to_refuse(steepness):
    def running_cost(x, t):
        return (x[:, 0] - 0.5) ** 2 + np.exp(steepness * (x[:, 0] - 1))

    problem = Problem(
        drift=lambda x, t: 0 * x, running_cost=running_cost, terminal_cost=lambda x: 0 * x[:, 0],
        B=[[1]], sigma=0.01, R=1, horizon=2, box=[(-1, 2)], start=[-0.5], arrays="numpy",
    )  # fmt: skip
    # Good paths stay far from the barrier, where the problem is linear-quadratic.
    least = np.tanh(2 * np.sqrt(2)) / np.sqrt(2)
    assert solve(problem, seed=0).simulate(paths=1, noise=False).costs[0] == pytest.approx(least, rel=0.002)


def test_noise_that_grows_with_the_state_raises_the_gain_as_the_generalised_riccati_equation_says():
    problem = dataclasses.replace(examples.scalar(), sigma=lambda x, t: 0.7 * x[:, :, None], horizon=1)
    p = solve_ivp(lambda _, p: 5 + 0.49 * p - 2 * p**2, (0, 1), [5.0], rtol=1e-9).y[0, -1]
    policy = solve(problem, seed=0)
    assert (policy.value([0.5], 0.0), *policy([0.5], 0.0)) == pytest.approx([p / 4, -p], rel=0.02)


def test_forty_states_beat_doing_nothing_by_far():
    case = hjb(40)
    policy = solve(case.problem, seed=0)
    assert case.gap(policy, 50) < 0.1 * case.gap(lambda x, t: 0 * x, 50)


def offering(monkeypatch, change):
    """Training offers one critic: the model about the best plan, changed."""

    def train(selection):
        selection.offer([change(selection.validation.models.critic())])

    monkeypatch.setattr(training, "train", train)


@pytest.mark.parametrize(("sigma", "factor"), [(0.0, 1.4), (0.1, 0.7), (1.0, 1.4)])
def test_the_gap_of_a_poor_policy_is_within_a_factor_of_two(monkeypatch, sigma, factor):
    offering(
        monkeypatch, lambda critic: dataclasses.replace(critic, b=factor * critic.b, P=factor * critic.P)
    )
    policy = solve(dataclasses.replace(examples.scalar(), sigma=sigma), seed=0)
    truth = policy.simulate(paths=300, optimal=examples.scalar_control, seed=1).excess.mean
    assert 0.02 * policy.cost.mean < truth / 2 < policy.excess.mean < 2 * truth


def test_a_plan_that_weak_noise_often_ruins_has_a_large_gap_and_calls_for_more(monkeypatch, mountain_car):
    def train(selection):
        assert selection.offer([selection.validation.models.critic()]).loses(0.2)

    monkeypatch.setattr(training, "train", train)
    policy = solve(mountain_car, seed=3)
    assert 0.3 * policy.cost.mean < policy.cost.mean - 3.6 < policy.excess.interval[1]


def test_a_wild_critic_cannot_win_by_its_control_variate(monkeypatch):
    def train(selection):
        good = selection.validation.models.critic()
        selection.offer([good])
        for factor in (1e9, -1e9):
            assert selection.offer([dataclasses.replace(good, b=good.b + factor)]) is None

    monkeypatch.setattr(training, "train", train)
    assert solve(dataclasses.replace(examples.scalar(), control_limits=[(-5, 5)]), seed=0).iterations == 1


def two_valleys():
    """From x = −0.1 the valley at +1 is the better by about 1, though the one at −1 is nearer."""
    return dataclasses.replace(
        examples.scalar(), sigma=0.02, horizon=1, box=[(-2, 2)], start=[-0.1],
        running_cost=lambda x, t: 0 * t,
        terminal_cost=lambda x: 20 * (x[:, 0] ** 2 - 1) ** 2 - x[:, 0] / 2 + 3,
    )  # fmt: skip


def mirrored(critic):
    return dataclasses.replace(critic, centre=-critic.centre, b=-critic.b)


def test_a_policy_in_the_wrong_valley_is_caught_by_the_plan_and_is_no_success(monkeypatch):
    offering(monkeypatch, mirrored)
    with pytest.raises(
        RunError, match=r"diverged: the policy costs 3\.9.* of which about 0\.[78].* could be saved"
    ):
        solve(two_valleys(), seed=0)


def test_one_that_ran_out_of_time_comes_with_a_warning_and_its_gap(monkeypatch):
    offering(monkeypatch, mirrored)
    with pytest.warns(RuntimeWarning, match="stopped far from the optimum"):
        policy = solve(two_valleys(), seed=0, time_limit=1e-3)
    assert policy.stopped == "time_limit"
    assert policy.excess.mean == pytest.approx(0.8, rel=0.25)


def test_a_policy_whose_paths_blow_up_is_never_returned(monkeypatch):
    offering(monkeypatch, lambda critic: dataclasses.replace(critic, P=-1e5 * critic.P))
    with pytest.raises(RunError, match="paths blow up"):
        solve(examples.scalar(), seed=0, time_limit=1e-3)


def test_a_stage_that_makes_things_worse_is_dropped(monkeypatch):
    def train(selection):
        good = selection.validation.models.critic()
        assert selection.offer([good])
        assert selection.offer([mirrored(good)]) is None

    monkeypatch.setattr(training, "train", train)
    policy = solve(two_valleys(), seed=0)
    assert (policy.iterations, policy([-0.1], 0.0).item() > 0) == (1, True)


def test_of_two_critics_that_are_poor_over_the_box_the_less_poor_is_kept(monkeypatch):
    def train(selection):
        exact = selection.validation.models.critic()
        selection.offer([dataclasses.replace(exact, a=exact.a + 50)])
        selection.offer([dataclasses.replace(exact, a=exact.a + 0.5)])

    monkeypatch.setattr(training, "train", train)
    assert solve(examples.scalar(), seed=0).value([0.9], 0.0) == pytest.approx(1.3634 + 0.5, rel=1e-3)


def test_with_no_time_at_all_there_is_still_a_policy_that_says_so(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        policy = solve(ROBOTS["post"].problem(), seed=0, time_limit=1e-3)
    policy.save(tmp_path)
    assert Policy.load(tmp_path).stopped == "time_limit"
    assert "stopped by time_limit" in repr(policy)
    assert solve(examples.scalar(), seed=0, time_limit=1e4).stopped is None
    with pytest.raises(InputError, match="time_limit must be"):
        solve(examples.scalar(), time_limit=0)


def test_a_plan_gains_nothing_from_jumping_over_an_ignition(reactor, stiff_cost, monkeypatch):
    offering(monkeypatch, lambda critic: critic)
    policy = solve(problem := dataclasses.replace(reactor, start=[0.9, 346], horizon=1), seed=6)
    cost = stiff_cost(problem, policy, problem.start)
    assert (policy.cost.mean, policy.value(problem.start, 0)) == pytest.approx([cost, cost], rel=0.01)
    assert cost < stiff_cost(problem, lambda x, t: np.array([[-15.0]]), problem.start)


def test_a_plan_under_dry_friction_can_be_tracked(monkeypatch):
    offering(monkeypatch, lambda critic: critic)
    problem = Problem(
        drift=lambda x, t: -2 * np.sign(x), running_cost=lambda x, t: 0 * t,
        terminal_cost=lambda x: 5 * (x[:, 0] - 1) ** 2, B=[[1]], sigma=0.05, R=0.1, horizon=1,
        box=[(-1, 1)], start=[0.2], arrays="numpy",
    )  # fmt: skip
    # A steady push against the friction costs 0.388, and the best plan no more.
    policy = solve(problem, seed=0)
    assert policy.cost.mean < 1.02 * 2.8**2 * 5 / 101
    assert policy.value([0.2], 0) == pytest.approx(policy.cost.mean, rel=0.03)


def test_a_plan_that_passes_beside_an_ignition_is_tracked_at_its_true_cost(reactor, monkeypatch):
    offering(monkeypatch, lambda critic: critic)
    policy = solve(dataclasses.replace(reactor, horizon=4, start=[0.877, 324.5]), seed=0)
    # IPOPT's plan costs 14.99. It cools at the limit for a while, a fraction of a kelvin from igniting.
    assert (policy.cost.mean, policy.simulate(seed=1).cost.mean) == pytest.approx([14.99] * 2, rel=0.002)


def test_a_hold_is_fitted_near_the_plan_when_training_got_no_further(monkeypatch, mean_hold):
    monkeypatch.setattr(fitting, "SETTINGS", dataclasses.replace(fitting.SETTINGS, gain_iterations=5))
    policy = solve(ROBOTS["cart-pole"].problem(), seed=0)
    plain, fitted = (each.simulate(hold=0.05, seed=1).cost.mean for each in (policy, policy.held(0.05)))
    assert fitted - 7.0577 < 0.6 * (plain - 7.0577)


def test_a_fit_that_is_worse_than_plain_holding_is_dropped(monkeypatch):
    monkeypatch.setattr("classical.control.auto.zero_order_hold._least_squares", lambda *_: np.ones((3, 1)))
    policy = solve(examples.scalar(), seed=0)
    assert policy.held(0.1)([0.5], 1.0) == pytest.approx(policy([0.5], 1.0))


def test_ctrl_c_returns_the_best_policy_so_far(monkeypatch):
    fit, calls = fitting.CriticFit.fit, []

    def interrupted(*arguments, **options):
        calls.append(None)
        if len(calls) == 3:
            _thread.interrupt_main()
        return fit(*arguments, **options)

    monkeypatch.setattr(fitting.CriticFit, "fit", interrupted)
    policy = solve(ROBOTS["dubins"].problem(), seed=0)
    assert (policy.stopped, len(calls)) == ("interrupt", 3)
    assert policy.simulate(paths=1, noise=False).costs[0] == pytest.approx(1.0184, rel=0.02)


def test_ctrl_c_during_the_last_measurement_loses_nothing(monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("classical.control.auto.assessment.Assessment.final_cost", interrupted)
    policy = solve(examples.scalar(), seed=0)
    assert (policy.stopped, policy.cost.mean) == ("interrupt", pytest.approx(1.3634, rel=0.005))


def test_an_unfinished_policy_that_chooses_too_early_shows_the_gap_of_the_closed_form(monkeypatch):
    offering(monkeypatch, lambda critic: critic)
    with warnings.catch_warnings(action="ignore"):
        policy = solve(examples.delayed_choice(), seed=0, time_limit=1e-3)
    truth = policy.simulate(paths=4000, seed=0).cost.mean - 1.517864
    assert 0.2 < truth / 2 < policy.excess.mean < 2 * truth


@pytest.fixture
def mean_hold(monkeypatch):
    """The quadratic critic, with its hold fitted only to the mean control, which overshoots on a long one."""
    offering(monkeypatch, lambda critic: critic)
    monkeypatch.setattr(discrete_riccati, "riccati_controls", lambda _, __, holds: [u for *_, u in holds])


def test_the_gap_of_a_held_policy_counts_what_a_saturated_input_loses(mean_hold):
    problem = Problem(
        drift=lambda x, t: 0 * x, running_cost=lambda x, t: x[:, 0] ** 2, terminal_cost=lambda x: 0 * x[:, 0],
        B=[[1]], sigma=0, R=1e-3, horizon=2, box=[(-1, 1)], control_limits=[(-1, 1)], start=[0.5],
    )  # fmt: skip
    policy = solve(problem, seed=0)
    with pytest.warns(RuntimeWarning, match="The hold 0.4 raises the cost"):
        held = policy.held(0.4)
    lost = held.cost.mean - policy.cost.mean
    assert lost > 0.05 * policy.cost.mean
    assert held.excess.mean == pytest.approx(lost, rel=0.2)


def test_the_gap_of_a_held_policy_counts_a_few_paths_that_are_lost(mean_hold):
    problem = Problem(  # Past |x| = 1/4, no control brings a path back.
        drift=lambda x, t: 4 * x, running_cost=lambda x, t: x[:, 0] ** 2, terminal_cost=lambda x: 0 * x[:, 0],
        B=[[1]], sigma=0.05, R=0.1, horizon=4, box=[(-0.1, 0.1)], control_limits=[(-1, 1)], start=[0.05],
    )  # fmt: skip
    policy = solve(problem, seed=0)
    with pytest.warns(RuntimeWarning, match="The hold 0.3 raises the cost"):
        held = policy.held(0.3)
    assert held.cost.mean > 100 * policy.cost.mean
    assert held.cost.margin > held.cost.mean
    assert held.gap.mean > 0.99


def test_a_part_of_the_box_that_no_plan_can_leave_is_named(monkeypatch):
    offering(monkeypatch, lambda critic: critic)
    problem = dataclasses.replace(  # Past x = 1, paths reach infinity whatever the control.
        examples.scalar(), drift=lambda x, t: x**3, box=[(-0.5, 1.5)], control_limits=[(-1, 1)], start=[0.2]
    )
    with pytest.warns(RuntimeWarning, match=r"from part of the box, as from \[1\.\d+\]"):
        policy = solve(problem, seed=0)
    assert policy.gap.mean < 0.01
    # Under the gain √10, the noise that arrives during a hold h costs ¼ · 10σ²h in each unit of time.
    assert policy.held(0.05).excess.mean == pytest.approx(2.5 * 0.01 * 0.05 * 5, rel=0.25)


def test_plans_alone_are_never_trusted_under_strong_noise(monkeypatch):
    brief = dataclasses.replace(training.SETTINGS, efforts=(0.1,), path_efforts=(0.3,))
    monkeypatch.setattr(training, "SETTINGS", brief)
    monkeypatch.setattr(training, "_is_good", lambda best, *_: best is not None)
    policy = solve(examples.double_well(3), seed=0)
    assert policy.value(policy.start, 0) == pytest.approx(3 * 2.2427, rel=0.05)


def test_without_a_start_the_gap_under_weak_noise_is_bounded_by_the_plans(monkeypatch):
    plant = linear.LinearProblem(A=[[0, 1], [0, 0]], B=[[0], [1]], Q=0, R=1, Qf=1e4, sigma=0.002, horizon=2)
    offering(
        monkeypatch,
        lambda critic: dataclasses.replace(critic, P=critic.P * (critic.times < 1.998)[:, None, None]),
    )
    policy = solve(plant.as_problem([(-1, 1)] * 2), seed=0)
    truth = policy.simulate(paths=500, optimal=linear.riccati(plant), seed=1).excess.mean
    assert truth / 2 < policy.excess.mean < 2 * truth


def test_with_no_time_left_a_stiff_problem_is_measured_in_few_steps(monkeypatch):
    offering(monkeypatch, lambda critic: critic)
    calls = []

    def drift(x, t):
        calls[-1] += 1
        return -30 * x

    problem = dataclasses.replace(examples.scalar(), drift=drift, sigma=0.01, horizon=2)
    costs = []
    for time_limit in (None, 1e-3):
        calls.append(0)
        costs.append(solve(problem, seed=0, time_limit=time_limit).cost.mean)
    assert calls[1] < 0.4 * calls[0]
    assert costs[1] == pytest.approx(costs[0], rel=0.01)


def test_a_held_policy_is_no_worse_over_the_box_than_plain_holding():
    def growth(x, t):
        return np.c_[x[:, 0] * (1 - x[:, 1]), x[:, 1] * (x[:, 0] - 1)]

    fishery = Problem(
        drift=growth, running_cost=lambda x, t: ((x - 1) ** 2).sum(1), terminal_cost=lambda x: 0 * x[:, 0],
        B=lambda x, t: (x * [-0.4, -0.2])[:, :, None], sigma=0.05, R=0.1, horizon=12, box=[(0.3, 2)] * 2,
        control_limits=[(0, 1)], start=[0.5, 0.7], arrays="numpy",
    )  # fmt: skip
    policy, x = solve(fishery, seed=0), np.random.default_rng(0).uniform(0.3, 2, (300, 2))
    plain, held = (each.simulate(x, hold=0.25, seed=1).costs for each in (policy, policy.held(0.25)))
    assert np.mean(held / plain) < 1


def test_without_a_start_a_wild_corner_does_not_choose_the_fit_of_a_hold():
    def weak(x, t):
        return -x

    def wild_in_a_corner(x, t):
        return np.where(x > 0.9, -190 * x, -3 * x)

    problem, weak.critic = dataclasses.replace(examples.scalar(), start=None, box=[(-1, 1)]), None
    assert zero_order_hold.cheapest(problem, [weak, wild_in_a_corner], 0.01, seed=0) == 1


def test_an_unstable_critic_is_dropped_without_following_its_paths_in_substeps(monkeypatch):
    calls = []

    def train(selection):
        critic = training.quadratic_critic(selection.validation, is_exact=True)
        selection.offer([critic])
        calls.clear()
        assert selection.offer([dataclasses.replace(critic, P=1e4 * critic.P)]) is None
        assert len(calls) < 20 * len(selection.validation.grid)

    monkeypatch.setattr(training, "train", train)
    problem = dataclasses.replace(examples.scalar(), drift=lambda x, t: calls.append(0) or 0 * x)
    assert solve(problem, seed=0).gap.mean < 0.001
