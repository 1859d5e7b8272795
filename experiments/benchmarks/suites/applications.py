"""The critic on ten applications, each in its natural units, beside IPOPT's optimum or a closed form."""

from collections.abc import Iterator

import numpy as np

from classical.control import simulate

from ..measurement import Measurement
from ._control_runs import estimated_gap, missing, train, training_time
from ._model import Model
from ._plants import PLANTS, SHAKEN_PENDULUM
from ._vehicles import VEHICLES

APPLICATIONS = {model.name: model for model in (*VEHICLES, *PLANTS)}
GUESSES = 100


def measure(quick: bool) -> Iterator[Measurement]:
    """For one seed: the cost over the optimum from the start, `policy.gap`, and the training time."""
    if absent := missing("torch", "casadi"):
        yield from absent
        return
    from ._ipopt import least_costs

    for model in [SHAKEN_PENDULUM] if quick else APPLICATIONS.values():
        (optimum,) = least_costs(model, np.array([model.start]), GUESSES)
        yield from measure_application(model, optimum, time_limit=1 if quick else None)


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
