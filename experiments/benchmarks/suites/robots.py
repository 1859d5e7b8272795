"""The critic on five robots, beside IPOPT's optimal plans and model predictive control."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from classical.checks import Floats
from classical.control import Controller, Problem, simulate
from classical.errors import RunError
from classical.statistics import estimate

from ..measurement import Measurement, best_time
from ._control_runs import SEEDS, Run, estimated_gap, missing, train, training_time, worst
from ._model import Model
from ._robots import POST, ROBOTS


class Size(NamedTuple):
    """How much is measured on each robot."""

    seeds: int = SEEDS
    states: int = 15
    """Random starts in the box."""
    guesses: int = 200
    """For each of IPOPT's optima."""
    paths: int = 100
    hold: float = 0.05
    time_limit: float | None = None
    short_time_limit: float = 10


FULL = Size()
QUICK = Size(seeds=1, states=2, guesses=3, paths=2, hold=0.25, time_limit=2, short_time_limit=1)


def measure(quick: bool) -> Iterator[Measurement]:
    """Costs over the optimum, training times, `policy.gap`, and the cost and speed of MPC."""
    if absent := missing("torch", "casadi"):
        yield from absent
        return
    for model in [POST] if quick else ROBOTS.values():
        yield from measure_robot(model, QUICK if quick else FULL)


def measure_robot(model: Model, size: Size = FULL) -> Iterator[Measurement]:
    """Every figure for one robot."""
    from ._ipopt import least_costs

    name, problem = model.name, model.problem()
    starts = np.vstack([model.start, model.random_states(size.states)])
    optima = least_costs(model, starts, size.guesses)
    runs = train(problem, size.seeds, time_limit=size.time_limit)
    over = np.array([_over_optimum(problem, run.policy, starts, optima) for run in runs])
    note = f"without noise; the optimum is {optima[0]:.5g}"
    yield worst(f"{name}: over the optimum from the start", over[:, 0].tolist(), "%", 2, note)
    note = f"{size.states} states without noise; the largest of all is {over[:, 1:].max():.3g}%"
    yield worst(f"{name}: the median over the box", np.median(over[:, 1:], axis=1).tolist(), "%", 5, note)
    yield training_time(name, runs, at_most=60)

    short = train(problem, size.seeds, time_limit=size.short_time_limit)
    over_start = [_over_optimum(problem, run.policy, starts[:1], optima[:1])[0] for run in short]
    note = f"the slowest took {max(run.seconds for run in short):.1f} s"
    yield worst(f"{name}: from the start, with time_limit={size.short_time_limit}", over_start, "%", 2, note)
    yield from _beside_mpc(model, runs, size)


def _over_optimum(problem: Problem, policy: Controller, starts: Floats, optima: Floats) -> list[float]:
    """In per cent, without noise. A path that blows up is infinitely far over."""

    def cost(start: Floats) -> float:
        try:
            return float(simulate(problem, policy, start, paths=1, noise=False).costs[0])
        except RunError:
            return math.inf

    return [100 * (cost(start) / optimum - 1) for start, optimum in zip(starts, optima, strict=True)]


def _beside_mpc(model: Model, runs: list[Run], size: Size) -> Iterator[Measurement]:
    from ._mpc import PredictiveControl

    on_the_same_noise = partial(simulate, model.problem(), paths=size.paths, hold=size.hold, seed=100)
    mpc, held = (
        PredictiveControl(model, size.hold, size.guesses),
        [run.policy.held(size.hold) for run in runs],
    )
    theirs = on_the_same_noise(mpc)
    ours = np.array([on_the_same_noise(policy).costs for policy in held])

    # The optimum under noise is not known. The best cost that is known bounds each gap from below.
    best_known = min(theirs.cost.mean, *ours.mean(1))
    source = "a lower bound: the gap to the best of MPC and every seed, on the same noise and hold"
    yield estimated_gap(model.name, runs, (100 * (1 - best_known / ours.mean(1))).tolist(), source)

    name = f"{model.name}, held {size.hold} s"
    over = max(estimate(100 * (costs - theirs.costs) / theirs.cost.mean) for costs in ours)
    detail = f"worst seed, ± {over.margin:.2g} on {size.paths} paths; MPC's cost is {theirs.cost}"
    yield Measurement(f"{name}: cost over MPC's, under noise", over.mean, "%", at_most=2, detail=detail)

    times = np.arange(0, model.horizon - size.hold / 2, size.hold)
    states = np.column_stack([np.interp(times, theirs.times, component) for component in theirs.states[0].T])
    our_step = max(_median_call(policy, states, times) for policy in held)
    their_step = float(np.median(mpc.seconds))
    detail = f"medians along the paths: {our_step * 1e6:.0f} µs against {their_step * 1e6:,.0f} µs"
    yield Measurement(
        f"{name}: a control step, faster than MPC's", their_step / our_step, "×", at_least=50, detail=detail
    )


def _median_call(policy: Controller, states: Floats, times: Floats) -> float:
    """Each call is timed once, as each of MPC's steps is."""
    calls = [partial(policy, state[None], t) for state, t in zip(states, times.tolist(), strict=True)]
    return float(np.median([best_time(call, repeats=1) for call in calls]))
