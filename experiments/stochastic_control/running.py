"""The call behind `qagents control`."""

import dataclasses
import time

from numpy.typing import ArrayLike

from classical.arguments import flag, path_of
from classical.checks import one_of, resolve_seed, whole_number
from classical.control import Policy, Problem, solve
from classical.control.solving import METHODS
from classical.errors import InputError, require
from classical.storage import PathLike

from .finding import find_problem, problem_file
from .result import ControlResult

MOST_PATHS = 1000


def control(
    problem: str | Problem,
    *,
    method: str = "auto",
    dimension: int | None = None,
    start: ArrayLike | None = None,
    hold: float | None = None,
    paths: int = 20,
    noise: bool = True,
    load: PathLike | None = None,
    device: str = "cpu",
    seed: int | None = None,
) -> ControlResult:
    """Solve a stochastic control problem, and simulate its policy.

    Args:
        problem: A `classical.control.Problem`, a built-in name such as `pendulum`, or `FILE.py:OBJECT`.
        method: `auto`, or `dissertation` for the critic of §3.5.
        dimension: The number of states of `double-well`.
        start: The state to report the cost from and to simulate from, in place of the problem's own.
        hold: Fit the policy to being asked only this often, as `Policy.held` does.
        paths: How many paths to simulate and keep.
        noise: False simulates them without noise. The policy is still that of the noisy problem.
        load: A folder with a saved policy, to evaluate on this problem and start in place of training one.
        device: `cpu`, `cuda` or `cuda:N`.

    Example:
        >>> import qagents
        >>> result = qagents.control("van-der-pol", seed=0)
        >>> round(result.policy.cost.mean, 1)
        4.6
    """
    seed, paths = resolve_seed(seed), whole_number("paths", paths, 1, MOST_PATHS)
    noise, load = flag("noise", noise), None if load is None else path_of("load", load)
    method = one_of("method", method, METHODS)
    require("torch", extra="control")
    from classical.control.holding import checked_hold

    found = find_problem(problem, dimension)
    if start is not None:
        found = dataclasses.replace(found, start=start)  # type: ignore[arg-type]
    if load is not None and method != "auto":
        raise InputError("method chooses how to train, and load skips training. Leave one of them out.")
    hold = None if hold is None else checked_hold(hold, found.horizon)
    began = time.perf_counter()
    policy = (
        solve(found, method=method, seed=seed, device=device) if load is None else Policy.load(load, found)
    )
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
        "seed": seed,
        "torch": require("torch", extra="control").__version__,
    }
    simulated = policy.simulate(paths=paths, noise=noise, seed=seed)
    return ControlResult(
        settings=settings, read=read, problem=found, policy=policy, paths=simulated, seconds=seconds
    )


def _size_text(problem: Problem) -> str:
    states = "1 state" if problem.states == 1 else f"{problem.states} states"
    inputs = "1 input" if problem.inputs == 1 else f"{problem.inputs} inputs"
    return f"{states}, {inputs}, horizon {problem.horizon:g}"
