"""`assign`: many runs of one or more coordinators, under the same noise (Rajagopal, §4.6)."""

import functools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np

from classical.assignment.matching import FREE
from classical.assignment.optimum import optimum
from classical.assignment.simulation import simulate
from classical.assignment.speed_limit import first_matching
from classical.assignment.swarm import HORIZON, VARIANCE, Swarm, checked_swarm, paper_case
from classical.checks import Bools, resolve_seed, whole_number
from classical.compiled import stopwatch
from classical.errors import InputError, option

from ..backends import BackendOption, NoiseModelOption, takes_backend
from ..commands import Option, command, kinds
from ..commands.options import Seed
from ..runs.exporting import check_export
from .inputs import ArrayOrFile, Layout, load_layout
from .methods import (
    METHODS,
    Tuning,
    checked_tuning,
    named_methods,
    refusal,
    run_method,
    runner_for,
    suitable_methods,
)
from .result import AssignResult, MethodRuns

if TYPE_CHECKING:
    from qcircuits.running import Runner

MAX_RUNS = 100_000
MAX_AGENT_RUNS = 20_000_000


@command(
    metrics=["methods.*.costs.mean", "costs.mean", "expected_cost", "distinct"],
    files=["assignment.csv", "paths.csv"],
)
@takes_backend
def assign(
    agents: Annotated[
        ArrayOrFile | None, Option("A.csv", "Starting points, one a row, in 2 or 3 dimensions.", kinds.path)
    ] = None,
    targets: Annotated[ArrayOrFile | None, Option("T.csv", "Target points, one a row.", kinds.path)] = None,
    *,
    case: Annotated[str | None, Option("I..IV", "One of the paper's four layouts.")] = None,
    method: Annotated[
        str | Iterable[str] | None,
        Option("NAME", f"One or more of {', '.join(METHODS)}. Default: all that suit the size.", kinds.names),
    ] = None,
    runs: Annotated[int | None, Option("N", "How many runs. Default: 20, or 1 beyond 50 agents.")] = None,
    variance: Annotated[float, Option("V", "σ², the noise per second and axis.")] = VARIANCE,
    horizon: Annotated[float, Option("T", "When the agents must arrive, in seconds.")] = HORIZON,
    dt: Annotated[float | None, Option("H", "The time step. Default: a thousandth of the horizon.")] = None,
    max_speed: Annotated[float | None, Option("S", "The agents' top speed, for auto and hungarian.")] = None,
    beta: Annotated[int, Option("B", "Agents for each target.")] = 1,
    gain: Annotated[
        float | None, Option("K", "approach1's gain. Default: 100 / T, or 300 / T from 20 agents.")
    ] = None,
    gain_offset: Annotated[float | None, Option("C", "Make approach1's gain K / (T − t + C).")] = None,
    shots: Annotated[int, Option("N", "How many shots approach1 and posterior average.")] = 10,
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    seed: Seed = None,
) -> AssignResult:
    """Steer noisy agents to different targets: given points or point files, or the paper's `case` I to IV.

    >>> result = assign(case="I", method="approach2", runs=3, seed=0)
    >>> result.costs.shape, result.distinct, round(result.optimum, 4)
    ((3,), 1.0, 11.9666)
    """
    case = case.upper() if isinstance(case, str) else case
    layout = _layout(agents, targets, case)
    starts, ends = layout.agents, layout.targets
    swarm = checked_swarm(
        starts, ends, variance=variance, horizon=horizon, dt=dt, beta=beta, max_speed=max_speed
    )
    if runs is None:
        runs = 20 if len(starts) <= 50 else 1
    runs = whole_number("runs", runs, 1, min(MAX_RUNS, MAX_AGENT_RUNS // len(starts)))
    tuning, seed = checked_tuning(swarm, shots, gain, gain_offset), resolve_seed(seed)
    names = None if method is None else named_methods(method)
    runner = runner_for(names, backend, seed)
    names = names or suitable_methods(swarm, runner)
    for name in names:
        if reason := refusal(name, swarm, runner):
            raise InputError(reason)
    check_export(f"the method {names[0]}", has_circuit=any(METHODS[name].circuit for name in names))
    spare = _spare_agents(swarm)
    methods = {name: _run_and_time(name, swarm, spare, tuning, runner, runs, seed) for name in names}
    return AssignResult(
        settings={
            "case": case,
            "agents": len(starts),
            "targets": len(ends),
            "method": names,
            "runs": runs,
            "variance": swarm.variance,
            "horizon": swarm.horizon,
            "dt": swarm.dt,
            "max_speed": None if max_speed is None else swarm.max_speed,
            "beta": swarm.beta,
            "shots": tuning.shots,
            "gain": tuning.gain,
            "gain_offset": tuning.gain_offset,
            "backend": backend if runner is None else runner.name,
            "seed": seed,
        },
        read=layout.read,
        labels=layout.labels,
        swarm=swarm,
        methods=methods,
        best_possible=optimum(swarm),
        jobs=0 if runner is None else runner.jobs,
    )


def _layout(agents: ArrayOrFile | None, targets: ArrayOrFile | None, case: str | None) -> Layout:
    if case is not None and agents is None and targets is None:
        return Layout(*paper_case(case))
    if case is None and agents is not None and targets is not None:
        return load_layout(agents, targets)
    raise InputError(
        f"Give either {option('case')} (I to IV), or both {option('agents')} and {option('targets')}."
    )


def _spare_agents(swarm: Swarm) -> Bools:
    """Which agents get no target. Targets that are out of reach are refused here, before any run."""
    if len(swarm.agents) <= len(swarm.slots) and swarm.max_speed == math.inf:
        return np.zeros(len(swarm.agents), bool)
    spare: Bools = first_matching(swarm) == FREE
    return spare


def _run_and_time(
    name: str, swarm: Swarm, spare: Bools, tuning: Tuning, runner: "Runner | None", runs: int, seed: int
) -> MethodRuns:
    with stopwatch() as elapsed:
        work = functools.partial(simulate, swarm, runs=runs, seed=seed, spare=spare)
        moving = replace(swarm, agents=swarm.agents[~spare])
        done, count_shots = run_method(name, moving, tuning, runner, seed, work)
        seconds = elapsed()
    used, invalid = count_shots()
    return MethodRuns(**vars(done), shots_used=used, invalid=invalid, seconds=seconds)
