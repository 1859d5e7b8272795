"""The critic on applications, each in its natural units, beside IPOPT's optimum or a closed form."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from classical.control import Policy, simulate

from ..measurement import Measurement
from ._control_runs import estimated_gap, missing, train, training_time
from ._endings import ENDINGS
from ._model import Model
from ._plants import PLANTS, SHAKEN_PENDULUM
from ._vehicles import VEHICLES

APPLICATIONS = {model.name: model for model in (*VEHICLES, *PLANTS)}
GUESSES, BOX_STARTS, BOX_GUESSES = 100, 100, 4
LATE = 0.9


def measure(quick: bool) -> Iterator[Measurement]:
    """For one seed: the cost over the optimum from the start, `policy.gap`, and the training time.

    For precise endings, the costs and values from many starts in the box, at time 0 and late.
    """
    if absent := missing("torch", "casadi"):
        yield from absent
        return
    from ._ipopt import least_costs

    for model in [SHAKEN_PENDULUM] if quick else APPLICATIONS.values():
        (optimum,) = least_costs(model, np.array([model.start]), GUESSES)
        yield from measure_application(model, optimum, time_limit=1 if quick else None)
    for model in () if quick else ENDINGS:
        (run,) = train(model.problem(), 1)
        for late in 0, LATE:
            yield from measure_box(model, run.policy, late, BOX_STARTS)
        yield training_time(model.name, [run], at_most=None)


def measure_box(model: Model, policy: Policy, share: float, starts: int) -> Iterator[Measurement]:
    """Without noise, from random states at this share of the horizon. The model must not depend on time."""
    from ._ipopt import least_costs

    begin, x, name = share * model.horizon, model.random_states(starts), f"{model.name} at {share:.0%}"
    rest = replace(model, horizon=model.horizon - begin)
    costs = simulate(rest.problem(), lambda x, t: policy(x, begin + t), x, noise=False).costs
    losses = 100 * (costs / least_costs(rest, x, BOX_GUESSES) - 1)
    errors = 100 * abs(policy.value(x, begin) / costs - 1)
    detail = f"{np.sum(losses > 10)} of {len(x)} starts lose over 10%, and the worst {losses.max():.3g}%"
    yield Measurement(f"{name}: median over the optimum", float(np.median(losses)), "%", detail=detail)
    detail = f"the 90th percentile is {np.quantile(errors, 0.9):.2g}%"
    yield Measurement(f"{name}: median value error", float(np.median(errors)), "%", detail=detail)


def measure_application(
    model: Model, optimum: float, time_limit: float | None = None
) -> Iterator[Measurement]:
    """Where the optimal control under noise is not known, the noise is weak, and is left out."""
    problem = model.problem()
    (run,) = train(problem, 1, time_limit=time_limit)
    if model.optimal is None:
        excess, how = simulate(problem, run.policy, paths=1, noise=False).costs[0] - optimum, "without noise"
    else:
        paths = simulate(problem, run.policy, paths=1000, optimal=model.optimal, seed=100)
        assert paths.excess is not None
        excess, how = paths.excess.mean, "under noise"
    gap, detail = float(100 * excess / optimum), f"{how}; the optimum is {optimum:.5g}"
    yield Measurement(f"{model.name}: over the optimum from the start", gap, "%", at_most=2, detail=detail)
    yield estimated_gap(model.name, [run], [gap], f"the gap {how}")
    yield training_time(model.name, [run], at_most=None)
