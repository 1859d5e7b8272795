"""What the report of `control` says: its question, its finding, its terms and its captions."""

from typing import NamedTuple

from classical.control import Paths, Policy, Problem
from classical.control.core.pictures import MAX_INPUTS, MAX_PATHS, MAX_STATES
from classical.wording import counted

from ..runs import Item, Table

GOALS = {
    "scalar": "Here the task is to bring one number to zero and keep it there.",
    "van-der-pol": "Here the task is to bring an oscillator, which swings by itself, to rest.",
    "delayed-choice": "Here the task is to end at +1 or at −1. Under noise it pays to choose late.",
    "pendulum": (
        "Here the task is to swing a pendulum up and hold it. State 0 is its angle, upright at 0 and at "
        "every full turn (6.28). State 1 is its speed."
    ),
    "double-well": (
        "Here each state is a particle that rests in a valley at −1. The task is to carry it over the hill "
        "at 0, to the valley at +1."
    ),
}


class Equations(NamedTuple):
    """A built-in problem's motion, and what it costs on the way and at the end."""

    motion: tuple[str, ...]
    running_cost: str
    terminal_cost: str


EQUATIONS = {
    "scalar": Equations(("dx = u dt + 0.1 dW",), "5x² + ½u²", "5x²"),
    "van-der-pol": Equations(
        ("dx₀ = x₁ dt", "dx₁ = (0.9(1 − x₀²)x₁ − x₀ + u) dt + 0.1 dW"), "5x₀² + 10x₁² + ½u²", "10(x₀² + x₁²)"
    ),
    "delayed-choice": Equations(("dx = u dt + dW",), "½u²", "−ln(exp(−12.5(x − 1)²) + exp(−12.5(x + 1)²))"),
    "pendulum": Equations(
        ("dx₀ = x₁ dt", "dx₁ = (4 sin(x₀) − 0.1x₁ + u) dt + dW"),
        "4(1 − cos(x₀)) + 0.1x₁² + ½u²",
        "10(1 − cos(x₀)) + x₁²",
    ),
    "double-well": Equations(("dx = (4x(1 − x²) + u) dt + dW",), "½u²", "(x − 1)²"),
}
METHODS = {
    "auto": "Our method. It plans good paths, fits a critic to them, and improves the policy where it can.",
    "dissertation": (
        "The method of Rajagopal's dissertation: a neural critic, refitted to path integrals, which are "
        "weighted averages over many random paths."
    ),
}
TERMS = {
    "Critic": (
        "An estimate of the cost still to come, from each state and time. The policy steers down its slope."
    ),
    "States, inputs, horizon": "How many numbers describe the system, how many steer it, and for how long.",
    "Start": "The state from which costs are measured.",
    "Expected cost": "The mean cost over the noise. ± is a 95% confidence interval. Lower is better.",
    "Gap to the optimum": (
        "How far that cost lies above the lowest possible. It is an estimate, which can miss a better route "
        "that the search never found."
    ),
}
BOX = {"Start": "Costs are averaged over the box, which is the problem's range of starting states."}
HOLD = {"Hold": "How long each input is kept before the policy is asked again."}


def question(problem: Problem, *, is_built_in: bool) -> str:
    """What stochastic control asks, and a built-in problem's task."""
    goal = GOALS.get(problem.name, "") if is_built_in else ""
    return (
        "How should a system be steered when random noise pushes it about? The answer is a policy: a rule "
        "that gives the inputs for each state and time. It should keep the cost low, which adds up penalties "
        f"on the state and the effort of steering. {goal}"
    ).strip()


def statement(problem: Problem) -> list[Item]:
    """A built-in problem's dynamics, noise and costs, and how to read them."""
    motion, running_cost, terminal_cost = EQUATIONS[problem.name]
    rows = [
        *(("" if index else "Dynamics", line) for index, line in enumerate(motion)),
        ("Cost per unit of time", running_cost),
        (f"Cost at the end, at time {problem.horizon:g}", terminal_cost),
    ]
    states = "x is the state" if len(motion) == 1 else "x₀ and x₁ are states 0 and 1"
    text = (
        f"{states}, and u is the input. dx is a state's change in a short time dt. dW is the noise in that "
        "time: a normal random number with mean 0 and variance dt."
    )
    if problem.states > len(motion):
        text += f" Each of the {problem.states} states has its own input and noise, and their costs add up."
    return [Table(rows), text]


def gap_text(policy: Policy) -> str | None:
    """The gap as a share of the cost or, where that has no meaning, in the cost's units. None if unknown."""
    if (gap := policy.gap) is not None:
        return " ± ".join(f"{float(f'{100 * share:.2g}'):g}%" for share in gap)
    return None if policy.excess is None else str(policy.excess)


def finding(policy: Policy, *, is_loaded: bool) -> str:
    """The expected cost, and how near the optimum it is thought to be."""
    sentences = [f"The {'loaded' if is_loaded else 'trained'} policy has an expected cost of {policy.cost}."]
    if policy.excess is None:
        sentences.append("Its gap to the lowest possible cost is unknown for this problem and start.")
    else:
        unit = "in the cost's own units" if policy.gap is None else "of that cost"
        sentences.append(f"Its gap to the lowest possible is estimated at {gap_text(policy)} {unit}.")
        if policy.excess.mean < 0:
            sentences.append("No true gap is negative: that is the estimate's own error.")
    if policy.stopped is not None:
        cause = "the time limit" if policy.stopped == "time_limit" else "an interrupt"
        sentences.append(f"Its training was cut short by {cause}, so a full one may do better.")
    return " ".join(sentences)


def paths_finding(paths: Paths, *, has_noise: bool) -> str:
    """Why the cost of the kept paths is not the expected cost."""
    reason = "any sample of paths has its own sampling error" if has_noise else "the noise was switched off"
    return (
        f"A separate simulation of {counted(len(paths.costs), 'path')} cost {paths.cost} on average. That "
        f"can differ from the expected cost, because {reason}."
    )


def paths_caption(paths: Paths) -> str:
    """For the states and inputs against time."""
    count, _, states = paths.states.shape
    parts = [
        f"the first {most} of {number:,} {noun}"
        for noun, number, most in (
            ("paths", count, MAX_PATHS),
            ("states", states, MAX_STATES),
            ("inputs", paths.controls.shape[2], MAX_INPUTS),
        )
        if number > most
    ]
    return (
        "Follow the states (blue) to see where the policy takes the system, and the inputs (orange) for the "
        "effort that it spends. Each line is one simulated path, and the first is drawn heavier."
    ) + (f" Only {' and '.join(parts)} are drawn." if parts else "")


def policy_caption(problem: Problem) -> str:
    """For the cost-to-go and the inputs over the states."""
    where = "each time and state" if problem.states == 1 else "each value of the first two states, at time 0"
    others = " The other states stay at the start, or without one mid-range." if problem.states > 2 else ""
    return (
        f"The panels cover {where}.{others} Cost-to-go is the critic's estimate of the cost still to come, "
        "in the problem that it was trained on: look for the dark valleys, where little is left to pay. "
        "Input is what the policy does there: red is a positive push, and blue a negative one."
    )
