"""The path-integral critic: its gap to true optima, its training time, and MPPI and LQR beside it."""

import importlib.util
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from classical.checks import Floats
from classical.control import Policy, lqr, simulate, solve
from classical.control.grid import GridSolution
from classical.control.simulation import Controller

from ..measurement import Measurement, best_time

if TYPE_CHECKING:
    from ._control_cases import Case

SHORT_HOLD, LONG_HOLD = 0.01, 0.05
QUICK_HORIZON = 1.25


def measure(quick: bool) -> Iterator[Measurement]:
    """Gaps to the optimum, errors of the value, training times, and the same for MPPI and LQR."""
    if importlib.util.find_spec("torch") is None:
        yield Measurement("The critic", None, detail='It needs PyTorch: pip install ".[control]"')
        return
    from . import _control_cases as cases

    if quick:
        short = cases.van_der_pol(horizon=QUICK_HORIZON, nodes=31)
        yield from _with_targets("Van der Pol", short, max_gap=0.01, max_seconds=10, quick=True)
        return
    yield from _with_targets("Van der Pol", cases.van_der_pol(), max_gap=0.01, max_seconds=10)
    yield from _with_targets("Scalar case", cases.scalar(), max_gap=0.01, max_seconds=10)
    yield from _with_targets("Delayed choice", cases.delayed_choice(), max_gap=0.5, max_seconds=10)
    yield from _with_targets("Pendulum", cases.pendulum(), max_gap=0.5, max_seconds=30)
    yield from _with_targets("Double well, 10-D", cases.double_well(), max_gap=0.2, max_seconds=15)
    others = (
        ("Forced Duffing", cases.forced_duffing),
        ("Obstacle", cases.obstacle),
        ("Pendulum with little noise", cases.quiet_pendulum),
        ("Pendulum with a weak motor", cases.weak_pendulum),
        ("Narrow goal", cases.narrow_goal),
        ("Coupled wells, 4-D", cases.coupled_wells),
        ("Reactor", cases.reactor),
        ("Linear, 12-D", partial(cases.coupled_linear, 12)),
        ("Linear, 30-D", partial(cases.coupled_linear, 30)),
    )
    for name, make in others:
        yield _one_run(f"{name}: gap", make(), "auto")
    for name, make in (("Van der Pol", cases.van_der_pol), ("Scalar case", cases.scalar)):
        yield _one_run(f"{name}, the dissertation's critic: gap", make(), "dissertation")


def _with_targets(
    name: str, case: "Case", max_gap: float, max_seconds: float, quick: bool = False
) -> Iterator[Measurement]:
    policies, seconds = zip(*(_trained(case, seed) for seed in range(1 if quick else 5)), strict=True)
    yield from _quality(name, case, policies, max_gap)
    yield Measurement(f"{name}: training", max(seconds), "s", at_most=max_seconds, detail="slowest seed")
    if name in ("Van der Pol", "Pendulum"):
        yield from _alternatives(name, case, policies, paths=1 if quick else 100)


def _trained(case: "Case", seed: int, method: str = "auto") -> tuple[Policy, float]:
    began = time.perf_counter()
    return solve(case.problem, method=method, seed=seed), time.perf_counter() - began


def _gap(case: "Case", controller: Controller, paths: int = 1000, hold: float | None = None) -> float:
    """The excess cost from the problem's start, in per cent of the least cost."""
    excess = simulate(case.problem, controller, paths=paths, hold=hold, optimal=case.optimal, seed=100).excess
    assert excess is not None
    return 100 * excess.mean / case.least_cost


def _own_gap(policy: Policy) -> str:
    assert policy.gap is not None
    return f"own estimate {100 * policy.gap.mean:.2g} ± {100 * policy.gap.margin:.1g}%"


def _value_errors(case: "Case", policies: tuple[Policy, ...]) -> Floats:
    """In per cent, for each time, policy and state. The first state is the start, and the rest are random."""
    problem = case.problem
    assert problem.start is not None
    low, high = problem.box.T
    x = np.vstack([problem.start, np.random.default_rng(0).uniform(low, high, (500, problem.states))])
    times = problem.horizon * np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9])
    ratios = np.array([[policy.value(x, t) / case.value(x, t) for policy in policies] for t in times])
    errors: Floats = 100 * abs(ratios - 1)
    return errors


def _one_run(name: str, case: "Case", method: str) -> Measurement:
    policy, seconds = _trained(case, 0, method)
    spread = np.quantile(_value_errors(case, (policy,)), 0.95, axis=-1).max()
    detail = f"one seed, {seconds:.1f} s; {_own_gap(policy)}; error of the value {spread:.2g}%"
    return Measurement(name, _gap(case, policy), "%", detail=detail)


def _quality(name: str, case: "Case", policies: tuple[Policy, ...], max_gap: float) -> Iterator[Measurement]:
    gaps = [_gap(case, policy) for policy in policies]
    detail = f"worst of {len(gaps)} seeds, with {_own_gap(policies[int(np.argmax(gaps))])}"
    yield Measurement(f"{name}: gap", max(gaps), "%", at_most=max_gap, detail=detail)
    if any(policy.critic.table for policy in policies):
        alone = max(_gap(case, policy.after(policy.iterations)) for policy in policies)
        yield Measurement(f"{name}: gap of the critic without its table", alone, "%", detail="worst seed")
    errors = _value_errors(case, policies)
    yield Measurement(
        f"{name}: error of the value at the start", errors[0, :, 0].max(), "%", at_most=2, detail="worst seed"
    )
    spread = np.quantile(errors, 0.95, axis=-1).max()
    detail = f"95th percentile, at the worst seed and time; the largest of all is {errors.max():.2g}%"
    yield Measurement(f"{name}: error of the value over the box", spread, "%", at_most=2, detail=detail)


def _alternatives(name: str, case: "Case", policies: tuple[Policy, ...], paths: int) -> Iterator[Measurement]:
    yield Measurement(f"{name}, LQR: gap", _gap(case, lqr(case.problem), 200), "%", detail="with no hold")
    if importlib.util.find_spec("pytorch_mppi") is None:
        yield Measurement(f"{name}, pytorch_mppi", None, detail='pip install ".[bench]"')
        return
    for hold in (SHORT_HOLD, LONG_HOLD):
        yield from _beside_mppi(name, case, [policy.held(hold) for policy in policies], hold, paths)


def _beside_mppi(
    name: str, case: "Case", held: list[Policy], hold: float, paths: int
) -> Iterator[Measurement]:
    import torch

    from ._best_held import BestHeld
    from ._mppi import Planner

    name, problem = f"{name}, held {hold} s", case.problem
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        theirs = _gap(case, Planner(problem, hold), paths, hold)
    ours = max(_gap(case, policy, paths, hold) for policy in held)
    detail = f"{ours:.3g}% at the worst seed, against {theirs:.3g}%"
    yield Measurement(f"{name}: excess cost as a share of MPPI's", ours / theirs, at_most=0.5, detail=detail)
    if hold == LONG_HOLD:  # Over many short holds, the grid's own errors would add up.
        assert isinstance(case.optimal, GridSolution)
        best = _gap(case, BestHeld(problem, case.optimal, hold), paths, hold)
        detail = f"{best:.3g}%, by dynamic programming on the grid"
        yield Measurement(f"{name}: the same for the best possible control", best / theirs, detail=detail)

    assert problem.start is not None
    state, planner = problem.start[None], Planner(problem, hold)
    our_step = max(best_time(partial(policy, state, 1.0), 500) for policy in held)
    their_step = best_time(partial(planner, state, 1.0), 100)
    detail = f"{our_step * 1e6:.0f} µs against {their_step * 1e6:,.0f} µs"
    yield Measurement(
        f"{name}: a control step, faster than MPPI's", their_step / our_step, "×", at_least=20, detail=detail
    )
