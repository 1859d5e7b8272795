"""`assign`: many runs of one or more coordinators, under the same noise (Rajagopal, §4.6)."""

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from classical.assignment.optimum import optimum
from classical.assignment.simulation import simulate
from classical.assignment.swarm import DT, HORIZON, VARIANCE, Swarm, checked_swarm, paper_case
from classical.checks import resolve_seed, whole_number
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


@command(metrics=["methods.*.costs.mean", "costs.mean", "expected_cost", "distinct"])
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
    dt: Annotated[float, Option("H", "The time step, in seconds.")] = DT,
    beta: Annotated[int, Option("B", "Agents for each target.")] = 1,
    gain: Annotated[float | None, Option("K", "approach1's gain. Default: 10, or 30 from 20 agents.")] = None,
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
    starts, ends, read = _layout(agents, targets, case)
    swarm = checked_swarm(starts, ends, variance=variance, horizon=horizon, dt=dt, beta=beta)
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
    methods = {name: _run_and_time(name, swarm, tuning, runner, runs, seed) for name in names}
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
            "beta": swarm.beta,
            "shots": tuning.shots,
            "gain": tuning.gain,
            "gain_offset": tuning.gain_offset,
            "backend": backend if runner is None else runner.name,
            "seed": seed,
        },
        read=read,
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


def _run_and_time(
    name: str, swarm: Swarm, tuning: Tuning, runner: "Runner | None", runs: int, seed: int
) -> MethodRuns:
    with stopwatch() as elapsed:
        work = functools.partial(simulate, swarm, runs=runs, seed=seed)
        done, count_shots = run_method(name, swarm, tuning, runner, seed, work)
        seconds = elapsed()
    used, invalid = count_shots()
    return MethodRuns(**vars(done), shots_used=used, invalid=invalid, seconds=seconds)
