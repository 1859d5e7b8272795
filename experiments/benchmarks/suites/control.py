"""The path-integral critic: its gap to true optima, its training time, and MPPI and LQR beside it."""

import importlib.util
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from classical.control import Policy, lqr, simulate, solve
from classical.control.grid import GridSolution
from classical.control.simulation import Controller

from ..measuring import Measurement, best_time

if TYPE_CHECKING:
    from ._control_cases import Case

HOLD = 0.05
# The best steps, temperature and spread of over 20 settings tried for each problem.
MPPI_TUNINGS = {"Van der Pol": (8, 0.1, 1.4), "Pendulum": (16, 0.5, 3.2)}


def measure(quick: bool) -> Iterator[Measurement]:
    if importlib.util.find_spec("torch") is None:
        yield Measurement("The critic", None, detail='It needs PyTorch: pip install ".[control]"')
        return
    from . import _control_cases as cases

    targets = (
        ("Van der Pol", cases.van_der_pol, 0.01, 10),
        ("Scalar case", cases.scalar, 0.01, 10),
        ("Delayed choice", cases.delayed_choice, 0.5, 10),
        ("Pendulum", cases.pendulum, 0.5, 30),
        ("Double well, 10-D", cases.double_well, 0.2, 15),
    )
    for name, make, most_gap, most_seconds in targets[: 1 if quick else None]:
        case = make()
        policies, seconds = zip(*(_trained(case, seed) for seed in range(1 if quick else 5)), strict=True)
        yield from _quality(name, case, policies, most_gap)
        yield Measurement(f"{name}: training", max(seconds), "s", at_most=most_seconds, detail="slowest seed")
        if name in MPPI_TUNINGS:
            yield from _alternatives(name, case, policies[0], 4 if quick else 50)
    if quick:
        return
    others = (
        ("Forced Duffing", cases.forced_duffing),
        ("Obstacle", cases.obstacle),
        ("Linear, 12-D", cases.coupled_linear),
    )
    for name, make in others:
        yield _one_run(f"{name}: gap", make(), "auto")
    for name, make, *_ in targets[:2]:
        yield _one_run(f"{name}, the dissertation's critic: gap", make(), "dissertation")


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


def _one_run(name: str, case: "Case", method: str) -> Measurement:
    policy, seconds = _trained(case, 0, method)
    return Measurement(name, _gap(case, policy), "%", detail=f"one seed, {seconds:.1f} s; {_own_gap(policy)}")


def _quality(name: str, case: "Case", policies: tuple[Policy, ...], most_gap: float) -> Iterator[Measurement]:
    problem, gaps = case.problem, [_gap(case, policy) for policy in policies]
    detail = (
        f"worst of {len(gaps)} seeds, with {_own_gap(policies[int(np.argmax(gaps))])}; best {min(gaps):.2g}%"
    )
    yield Measurement(f"{name}: gap", max(gaps), "%", at_most=most_gap, detail=detail)
    assert problem.start is not None
    low, high = problem.box.T
    x = np.vstack([problem.start, np.random.default_rng(0).uniform(low, high, (500, problem.states))])
    errors = 100 * abs(np.array([policy.value(x, 0.0) for policy in policies]) / case.value(x, 0) - 1)
    yield Measurement(
        f"{name}: error of the value at the start", errors[:, 0].max(), "%", None, 2, "worst seed"
    )
    spread = np.quantile(errors, 0.95, axis=1).max()
    detail = f"95th percentile, worst seed; median {np.median(errors):.2g}%"
    yield Measurement(f"{name}: error of the value over the box", spread, "%", None, 2, detail)
    later = problem.horizon * np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    spreads = [
        max(np.quantile(100 * abs(policy.value(x, t) / case.value(x, t) - 1), 0.95) for policy in policies)
        for t in later
    ]
    detail = f"95th percentile, worst seed, at the worst of five times: {later[np.argmax(spreads)]:.2g}"
    yield Measurement(f"{name}: error of the value at later times", max(spreads), "%", None, 2, detail)


def _alternatives(name: str, case: "Case", policy: Policy, paths: int) -> Iterator[Measurement]:
    problem = case.problem
    yield Measurement(f"{name}, LQR: gap", _gap(case, lqr(problem), 200), "%", detail="with no hold")
    if importlib.util.find_spec("pytorch_mppi") is None:
        yield Measurement(f"{name}, pytorch_mppi", None, detail='pip install ".[bench]"')
        return
    import torch

    from ._best_held import BestHeld
    from ._mppi import Planner, Tuning

    assert isinstance(case.optimal, GridSolution)
    held = policy.held(HOLD)
    tuning = Tuning(*MPPI_TUNINGS[name])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        theirs = _gap(case, Planner(problem, HOLD, tuning), paths, HOLD)
    controllers = (held, policy, BestHeld(problem, case.optimal, HOLD))
    ours, plain, best = (_gap(case, controller, paths, HOLD) for controller in controllers)
    detail = f"held {HOLD} s: policy.held {ours:.3g}%, the policy as it is {plain:.3g}%, MPPI {theirs:.3g}%"
    yield Measurement(f"{name}: excess cost as a share of MPPI's", ours / theirs, at_most=0.5, detail=detail)
    detail = f"{best:.3g}%, by dynamic programming on the grid"
    yield Measurement(f"{name}: the same for the best possible held control", best / theirs, detail=detail)

    assert problem.start is not None
    state, planner = problem.start[None], Planner(problem, HOLD, tuning)
    our_step, their_step = (
        best_time(lambda: held(state, 1.0), 500),
        best_time(lambda: planner(state, 1.0), 100),
    )
    detail = f"{our_step * 1e6:.0f} µs against {their_step * 1e6:,.0f} µs"
    yield Measurement(
        f"{name}: a control step, faster than MPPI's", their_step / our_step, "×", 20, None, detail
    )
