"""The critic with 20 and 100 states, beside the true optima and backpropagation through the SDE."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..measurement import Measurement
from ._control_runs import SEEDS, Run, estimated_gap, missing, train, training_time, worst

if TYPE_CHECKING:
    from ._control_cases import Case

PATHS, QUICK_PATHS = 400, 20


def measure(quick: bool) -> Iterator[Measurement]:
    """Gaps, `policy.gap` and training times, and Adam's gap in the same time."""
    if absent := missing("torch"):
        yield from absent
        return
    from ._control_cases import hjb, rotated_well

    seeds, time_limit, paths = (1, 1, QUICK_PATHS) if quick else (SEEDS, None, PATHS)
    case = hjb(4 if quick else 100)
    yield from measure_hjb(case, train(case.problem, seeds, time_limit=time_limit), paths)
    case = rotated_well(3 if quick else 20)
    yield from measure_rotated_well(case, train(case.problem, seeds, time_limit=time_limit), paths)


def measure_hjb(case: "Case", runs: list[Run], paths: int = PATHS) -> Iterator[Measurement]:
    """Doing nothing is nearly optimal here, so its gap stands beside the policy's."""
    name, gaps = f"HJB, {case.problem.states}-D", [case.gap(run.policy, paths) for run in runs]
    note = f"with no control it is {case.gap(lambda x, t: 0 * x, paths):.3g}%"
    yield worst(f"{name}: gap", gaps, "%", at_most=0.2, note=note)
    yield estimated_gap(name, runs, gaps, "the true gap")
    yield training_time(name, runs, at_most=30)


def measure_rotated_well(case: "Case", runs: list[Run], paths: int = PATHS) -> Iterator[Measurement]:
    """For each seed, Adam trains for as long as the policy did."""
    from ._adam import AdamControl

    name, gaps = f"Rotated wells, {case.problem.states}-D", [case.gap(run.policy, paths) for run in runs]
    theirs = [case.gap(AdamControl(case.problem, run.seconds, seed), paths) for seed, run in enumerate(runs)]
    yield worst(f"{name}: gap", gaps, "%", at_most=None)
    yield worst(f"{name}: Adam's gap in the same time", theirs, "%", at_most=None)
    shares = [ours / adams for ours, adams in zip(gaps, theirs, strict=True)]
    yield worst(f"{name}: gap as a share of Adam's", shares, "", at_most=0.5)
    yield estimated_gap(name, runs, gaps, "the true gap")
    yield training_time(name, runs, at_most=60)
