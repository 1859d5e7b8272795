"""`control`: solves a stochastic control problem, or loads its policy, and simulates it."""

import dataclasses
import time
from typing import Annotated

from numpy.typing import ArrayLike

from classical.arguments import flag, path_of
from classical.checks import one_of, resolve_seed, whole_number
from classical.control import Policy, Problem, solve
from classical.control.solving import METHODS
from classical.errors import InputError, option, require
from classical.storage import PathLike
from classical.wording import counted

from ..commands import Argument, Flag, Option, command, kinds
from ..commands.options import Seed
from .problems import find_problem, problem_file
from .result import ControlResult

MAX_PATHS = 1000


@command(
    metrics=["cost", "gap"],
    notes="The cost is the expectation of φ(x(tf)) + ∫ Q(x, t) + ½uᵀRu dt. Only uᵀRu is halved.",
)
def control(
    problem: Annotated[
        str | Problem,
        Argument(
            "NAME|FILE.py:OBJECT",
            "scalar, van-der-pol, delayed-choice, pendulum, double-well, or your own Problem.",
        ),
    ],
    *,
    method: Annotated[str, Option("NAME", "auto, or dissertation for the critic of §3.5.")] = "auto",
    dimension: Annotated[int | None, Option("N", "The number of states of double-well.")] = None,
    start: Annotated[
        ArrayLike | None,
        Option("X,Y,...", "The state to report the cost and to simulate from.", kinds.vector),
    ] = None,
    hold: Annotated[float | None, Option("TIME", "Fit the policy to being asked only this often.")] = None,
    paths: Annotated[int, Option("N", "How many paths to simulate and keep.")] = 20,
    noise: Annotated[bool, Flag("Simulate them with noise. The policy is the same without.")] = True,
    load: Annotated[
        PathLike | None, Option("DIR", "Evaluate a saved policy on this problem, and train none.", kinds.path)
    ] = None,
    device: Annotated[str, Option("NAME", "Train on cpu, cuda or cuda:N.")] = "cpu",
    time_limit: Annotated[
        float | None, Option("SECONDS", "Stop training then, with the best policy so far. So does Ctrl-C.")
    ] = None,
    seed: Seed = None,
) -> ControlResult:
    """Solve a stochastic control problem with the path-integral critic, and simulate its policy.

    >>> round(control("scalar", seed=0).policy.cost.mean, 1)
    1.4
    """
    seed, paths = resolve_seed(seed), whole_number("paths", paths, 1, MAX_PATHS)
    noise, load = flag("noise", noise), None if load is None else path_of("load", load)
    method = one_of("method", method, METHODS)
    require("torch", extra="control")
    from classical.control.auto.zero_order_hold import checked_hold

    found = find_problem(problem, dimension)
    if start is not None:
        found = dataclasses.replace(found, start=start)  # type: ignore[arg-type]
    if load is not None and (method != "auto" or time_limit is not None):
        name = option("method" if method != "auto" else "time_limit")
        raise InputError(
            f"{name} chooses how to train, and {option('load')} skips training. Leave one of them out."
        )
    hold = None if hold is None else checked_hold(hold, found.horizon)
    began = time.perf_counter()
    if load is None:
        policy = solve(found, method=method, seed=seed, device=device, time_limit=time_limit)
    else:
        policy = Policy.load(load, found)
    read = [] if (file := problem_file(problem)) is None else [f"{file.path}: {_size_text(found)}"]
    if load is not None:
        read.append(f"{load}: a policy trained on {policy.name}")
    if hold is not None and hold != policy.hold:
        policy = policy.held(hold)
    elif load is not None:
        policy = policy.evaluated(seed=seed)
    seconds = time.perf_counter() - began
    settings = {
        "problem": problem if isinstance(problem, str) else found.name,
        "method": policy.method,
        "dimension": dimension,
        "start": found.start,
        "hold": policy.hold,
        "paths": paths,
        "noise": noise,
        "load": load,
        "device": device,
        "time_limit": time_limit,
        "seed": seed,
        "torch": require("torch", extra="control").__version__,
    }
    simulated = policy.simulate(paths=paths, noise=noise, seed=seed)
    return ControlResult(
        settings=settings,
        read=read,
        problem=found,
        policy=policy,
        paths=simulated,
        seconds=seconds,
        is_built_in=isinstance(problem, str) and file is None,
    )


def _size_text(problem: Problem) -> str:
    states, inputs = counted(problem.states, "state"), counted(problem.inputs, "input")
    return f"{states}, {inputs}, horizon {problem.horizon:g}"
