"""The critic on its built-in problems and other small ones: gaps, training times, and MPPI and LQR."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from classical.checks import Floats
from classical.control import Policy, lqr

from ..measurement import Measurement, best_time
from ._control_runs import SEEDS, estimated_gap, missing, train, training_time, worst

if TYPE_CHECKING:
    from ._control_cases import Case

QUICK_HORIZON = 1.25


def measure(quick: bool) -> Iterator[Measurement]:
    """Gaps to the optimum, errors of the value, training times, and the same for MPPI and LQR."""
    if absent := missing("torch"):
        yield from absent
        return
    from . import _control_cases as cases

    if quick:
        short = cases.van_der_pol(horizon=QUICK_HORIZON, nodes=31)
        yield from _with_targets("Van der Pol", short, max_seconds=8.2, quick=True)
        return
    yield from _with_targets("Van der Pol", cases.van_der_pol(), max_seconds=8.2)
    yield from _with_targets("Scalar case", cases.scalar(), max_seconds=2.1)
    yield from _with_targets("Delayed choice", cases.delayed_choice(), max_seconds=5.5)
    yield from _with_targets("Pendulum", cases.pendulum(), max_seconds=13)
    yield from _with_targets("Double well, 10-D", cases.double_well(), max_seconds=13)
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


def _with_targets(name: str, case: "Case", max_seconds: float, quick: bool = False) -> Iterator[Measurement]:
    runs = train(case.problem, 1 if quick else SEEDS)
    policies = [run.policy for run in runs]
    gaps = [case.gap(policy) for policy in policies]
    yield worst(f"{name}: gap", gaps, "%", at_most=0.1)
    yield estimated_gap(name, runs, gaps, "the true gap")
    errors = _value_errors(case, policies)
    yield worst(f"{name}: error of the value at the start", errors[0, :, 0].tolist(), "%", at_most=2)
    spreads = np.quantile(errors, 0.95, axis=-1).max(0).tolist()
    note = f"95th percentile, at the worst time; the largest of all is {errors.max():.2g}%"
    yield worst(f"{name}: error of the value over the box", spreads, "%", at_most=2, note=note)
    yield training_time(name, runs, max_seconds)
    if name in ("Van der Pol", "Pendulum"):
        yield Measurement(f"{name}, LQR: gap", case.gap(lqr(case.problem), 200), "%", detail="with no hold")
        yield from missing("pytorch_mppi") or _beside_mppi(name, case, policies, paths=1 if quick else 100)


def _value_errors(case: "Case", policies: list[Policy]) -> Floats:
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
    (run,) = train(case.problem, 1, method=method)
    spread = np.quantile(_value_errors(case, [run.policy]), 0.95, axis=-1).max()
    detail = f"one seed, {run.seconds:.1f} s; policy.gap {run.own_gap:.2g}%; error of the value {spread:.2g}%"
    return Measurement(name, case.gap(run.policy), "%", detail=detail)


def _beside_mppi(name: str, case: "Case", policies: list[Policy], paths: int) -> Iterator[Measurement]:
    import torch

    from ._mppi import HOLD, Planner

    name, problem = f"{name}, held {HOLD} s", case.problem
    held = [policy.held(HOLD) for policy in policies]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        theirs = case.gap(Planner(problem), paths, HOLD)
    ours = max(case.gap(policy, paths, HOLD) for policy in held)
    detail = f"{ours:.3g}% at the worst seed, against {theirs:.3g}%"
    yield Measurement(f"{name}: excess cost as a share of MPPI's", ours / theirs, at_most=0.5, detail=detail)

    assert problem.start is not None
    state, planner = problem.start[None], Planner(problem)
    our_step = max(best_time(partial(policy, state, 1.0), 500) for policy in held)
    their_step = best_time(partial(planner, state, 1.0), 100)
    detail = f"{our_step * 1e6:.0f} µs against {their_step * 1e6:,.0f} µs"
    yield Measurement(
        f"{name}: a control step, faster than MPPI's", their_step / our_step, "×", at_least=20, detail=detail
    )
