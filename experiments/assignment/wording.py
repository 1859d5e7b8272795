"""What a report of `assign` says in words: the task, the finding, the terms and the captions."""

from collections.abc import Mapping, Sequence
from typing import Any

from classical.assignment.simulation import Runs
from classical.statistics import estimate
from classical.wording import counted, series

from .plots import MAX_COSTS

ROUNDING = 1e-5
METHODS = {
    "auto": "This package's classical method. Each agent aims at an average of the targets, weighted by how "
    "likely it is to end at each.",
    "hungarian": "Classical. At each step it finds the cheapest matching of agents to targets, and heads for "
    "it.",
    "fictitious": "Fictitious play, which is classical. Each agent in turn picks its best target, given what "
    "the others have picked so far.",
    "approach1": "The dissertation's first quantum method. Entangled pairs of qubits give each agent's "
    "weights for the targets, and are turned towards a greedy assignment.",
    "approach2": "The dissertation's second quantum method. Entangled pairs of qubits draw an assignment "
    "without conflicts, and good draws are made likelier.",
    "posterior": "Draws whole assignments from one entangled state that holds the optimal chances, and aims "
    "at their average.",
}
COLUMNS = {
    "Mean cost, SD": "The average cost of the runs, and its standard deviation from run to run.",
    "Expected cost": "A steadier estimate of the long-run average, from which most of the noise's luck is "
    "subtracted. ± is its 95% interval, which takes two runs or more. It is 0 where no choice of target was "
    "in doubt, because all the luck can then be subtracted.",
    "Distinct": "The share of runs that ended without too many agents on one target.",
    "Shots": "How many measurements of a quantum circuit steered an agent.",
    "Seconds": "The time that the method took to compute.",
    "Worst miss": "The farthest that an agent ended from its target, in any run.",
    "Closest approach": "The least distance between two agents at any time. No method avoids collisions.",
    "J*": "The lowest long-run average cost that any way of steering can have. It comes from a formula, "
    "which takes too long for many agents.",
}
STEPPED = {
    "J_dt": "J* worked out for the simulation's finite time steps (Euler steps), which add to every cost. "
    "A method that reaches it is as good as these steps allow, though it is no proven bound."
}
INVALID = {"Invalid shots": "Measurements that noise turned into no possible choice. They are dropped."}

PATHS = (
    "Each line is one agent's path, from its black dot towards the targets, which are rings. Look at where "
    "the paths end, and at detours: a change of target late in the run is expensive."
)
ANIMATION = (
    "The first run of {} as it unfolds, where t is the time. The dots are agents, and the rings targets."
)
PAIR_CIRCUIT = (
    "One entangled pair of qubits, whose two bits differ unless noise flips one. It settles a single "
    "question: does this agent take this target? The angle of the first gate sets the chance of yes."
)
RANK_CIRCUIT = (
    "One measurement gives a whole assignment: for each agent in turn, which of the targets still free it "
    "takes. The gates' angles set the chances."
)


def question(settings: Mapping[str, Any]) -> str:
    """The task, and what a run costs."""
    sharing = "no two on the same one" if settings["beta"] == 1 else f"at most {settings['beta']} on each"
    noise = "while random noise pushes them about" if settings["variance"] else "without noise"
    return (
        "How cheaply can a swarm share out its targets on the way? Here "
        f"{counted(settings['agents'], 'agent')} and {counted(settings['targets'], 'target')} are given. "
        f"Agents must reach targets by the time {settings['horizon']:g}, {sharing}, {noise}. A run's cost is "
        "the effort of steering plus a penalty for missing, so lower is better."
    )


def finding(methods: Mapping[str, Runs]) -> str:
    """Which method cost least, which others tie with it, and whether the agents ended apart."""
    expected = {name: estimate(runs.steadied_costs) for name, runs in methods.items()}
    best, *others = sorted(expected, key=lambda name: expected[name].mean)
    count = len(methods[best].costs)
    text = f"From {counted(count, 'run')}, the expected cost of the method {best} is {expected[best]}."
    if others:
        text += f" That is the lowest here. {_ranking(methods, best, others)}"
    if clashing := [name for name, runs in methods.items() if not runs.distinct.all()]:
        return f"{text} With {', '.join(clashing)}, too many agents sometimes ended on one target."
    return f"{text} No run ended with too many agents on one target."


def _ranking(methods: Mapping[str, Runs], best: str, others: Sequence[str]) -> str:
    """Every method that ties with the best, and the cheapest that does not. `others` are cheapest first."""
    lowest = methods[best].steadied_costs
    extra = {name: estimate(methods[name].steadied_costs - lowest) for name in others}
    same = [name for name in others if extra[name].mean <= ROUNDING * abs(lowest.mean())]
    dearer = [name for name in others if name not in same]
    sentences = [f"It is the same for {series(same)}."] if same else []
    if dearer and len(lowest) == 1:
        return " ".join([*sentences, f"Next comes {dearer[0]}, but one run is too few to rank methods."])
    more = {name: f"{extra[name].mean:.2g} ± {extra[name].margin:.2g} more" for name in dearer}
    if tied := [name for name in dearer if extra[name].mean <= extra[name].margin]:
        ties = series([f"{name} ({more[name]})" for name in tied])
        sentences.append(f"Under the same noise, it ties within sampling error with {ties}.")
    if behind := [name for name in dearer if name not in tied]:
        lead = "Of the rest, the cheapest is" if same or tied else "Under the same noise, next comes"
        sentences.append(f"{lead} {behind[0]}, at {more[behind[0]]}, which is beyond sampling error.")
    return " ".join(sentences)


def beside_optimum(methods: Mapping[str, Runs], optimum: float | None) -> str:
    """J*, and why a figure of these runs lies below it if one does."""
    if optimum is None:
        return "The lowest possible cost, J*, is too much work to compute for this swarm."
    text = f"In the long run, the lowest possible average cost is J* = {optimum:.5g}."
    limit = optimum - ROUNDING * abs(optimum)
    lowest = {name: min(runs.costs.mean(), runs.steadied_costs.mean()) for name, runs in methods.items()}
    if lucky := [name for name in methods if lowest[name] < limit]:
        text += (
            f" The mean or expected cost of {', '.join(lucky)} lies below it here. That is sampling error: "
            "over a limited number of runs, the noise can happen to help."
        )
    return text


def costs_caption(runs: int, optimum: float | None) -> str:
    """For the plot of each run's cost."""
    shown = "one run" if runs <= MAX_COSTS else f"one of the first {MAX_COSTS} runs"
    bound = " The dashed line is J*, which bounds the long-run average only: a lucky run can cost less."
    return f"Each dot is {shown}, and each black bar a method's mean. Further left is cheaper." + (
        "" if optimum is None else bound
    )
