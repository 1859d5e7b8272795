"""What a sweep's report says: its question, its finding, its terms and its captions."""

import fnmatch
import math
from collections.abc import Mapping, Sequence

from classical.wording import counted

from ..assignment.wording import METHODS as ASSIGNMENT_METHODS
from ..learning.wording import RULES
from .plan import Plan
from .plots import MAX_CATEGORIES, MAX_PANELS
from .summary import Summary

TERMS = {
    "Point, task": "A point is one combination of the settings that vary. A task is one run of one point.",
    "Seed": "The number that fixes a run's random choices. Several seeds show how much is chance.",
}
METHODS = {"learn": ("rule", RULES), "assign": ("method", ASSIGNMENT_METHODS)}
"""By command, the option that names a method, and what each method does."""
METRICS = {
    "returns.mean": "The total reward of an episode, averaged over all episodes of learning.",
    "returns.final": "The total reward of an episode, averaged over the last tenth of the episodes.",
    "policy_return": "The exact mean reward per episode of always taking the action learnt to be best.",
    "regret": "The reward lost against the best possible mean, summed over all episodes. Lower is better.",
    "counts.*": "How many shots, or runs of the circuit, gave the outcome named after the dot.",
    "mitigated.*": "The share of the outcome named after the dot, corrected for errors in reading qubits.",
    "classical": "The best mean reward of a team without entanglement.",
    "quantum": "The exact mean reward of the best strategy found with entanglement.",
    "upper_bound": "A proven limit on the mean reward of any quantum strategy.",
    "measured": "The mean reward of the rounds that were played.",
    "learned": "The exact mean reward of the strategy that the agents learnt.",
    "certified": "The share of runs whose gains were shown to bring every agent to the leader.",
    "cost": "The policy's expected cost. Lower is better.",
    "gap": "The estimated share of the cost that lies above the lowest possible.",
    "spectral_radius": "The factor by which errors change per step in the long run. Below 1, they die out.",
    "methods.*.costs.mean": "The mean cost of a run under the method named. Lower is better.",
    "costs.mean": "The mean cost of a run. Lower is better.",
    "expected_cost": "The cost that a run has on average over the noise. Lower is better.",
    "distinct": "The share of runs in which every agent ended at a target of its own.",
    "fidelity": "How alike the measured and the exact probabilities are, from 0 to 1 (the same).",
    "invalid": "How many shots gave bits that stand for no valid outcome.",
    "two_qubit_gates": "How many of the circuit's gates act on two qubits. They are the noisiest.",
    "sampled_payoffs.*": "The mean payoff, over the shots, of the player whose number follows the dot.",
    "equilibria.count": "How many sets of strategies were found that no player gains by leaving alone.",
    "sampled_probability": "The share of the shots in which the player chose C.",
}


def question(plan: Plan) -> str:
    """What was varied, and how often each point was to run."""
    command, seeds = plan.file.command, counted(plan.seeds_per_point, "seed")
    if len(plan.points) == 1:
        return f"What does the command {command} give on average? This sweep has one setting, with {seeds}."
    return (
        f"How do the results of the command {command} depend on {' and '.join(plan.axes)}? This sweep has "
        f"{len(plan.points):,} settings, called points, with {seeds} for each."
    )


def finding(plan: Plan, summaries: Sequence[Mapping[str, Summary]], metric: str) -> str:
    """What a metric is, and how it varies over the points."""
    meaning = _meaning(metric, plan.file.command)
    return f"Take {metric}: {meaning[0].lower()}{meaning[1:]} {_extremes(plan, summaries, metric)}"


def _extremes(plan: Plan, summaries: Sequence[Mapping[str, Summary]], metric: str) -> str:
    """The points with the lowest and the highest mean, and whether their intervals overlap."""
    means = [
        (summary[metric].estimate, name)
        for name, summary in zip(plan.names, summaries, strict=True)
        if metric in summary and not math.isnan(summary[metric].estimate.mean)
    ]
    if not means:
        return "No point has a mean for it."
    (low, lowest), (high, highest) = min(means), max(means)
    if len(means) == 1:
        return f"Its mean is {low}{f', at {lowest}' if len(plan.points) > 1 else ''}."
    if low.mean == high.mean:
        return f"Its mean is {low.mean:.5g} at every point that gave it."
    if not math.isfinite(low.margin + high.margin):
        verdict = "It takes more seeds to tell that difference from chance."
    elif low.interval[1] >= high.interval[0]:
        verdict = "Their 95% intervals overlap, so the difference may be chance."
    else:
        verdict = "Their 95% intervals do not overlap."
    return f"Its mean is highest at {highest} ({high}), and lowest at {lowest} ({low}). {verdict}"


def shortfall(tasks: int, failed: int, pending: int) -> list[str]:
    """A sentence on the tasks that failed, and one on those that have not run, if there are any."""
    of = f"of {counted(tasks, 'task')}"
    failures = f"{failed:,} {of} failed. A failed task counts in a mean only if it still gave that number."
    waiting = f"{pending:,} {of} {'has' if pending == 1 else 'have'} not run."
    return [sentence for count, sentence in ((failed, failures), (pending, waiting)) if count]


def terms(plan: Plan, metrics: Sequence[str]) -> dict[str, str]:
    """Each option that varies, by its command's help, and each metric."""
    options, command = plan.command.declared.options, plan.file.command
    varied = {name: options[key].help for name in plan.columns if (key := name.partition(".")[0]) in options}
    return TERMS | varied | _methods(plan) | {metric: _meaning(metric, command) for metric in metrics}


def _methods(plan: Plan) -> dict[str, str]:
    """The learning rules or assignment methods that the points name."""
    column, meanings = METHODS.get(plan.file.command, ("", {}))
    named = (str(point.get(column)) for point in plan.points)
    return {name: meanings[name] for name in named if name in meanings}


def _meaning(metric: str, command: str) -> str:
    known = (meaning for pattern, meaning in METRICS.items() if fnmatch.fnmatchcase(metric, pattern))
    return next(known, f"The figure of that name in the results of {command}.")


def intervals_caption(plan: Plan, metrics: Sequence[str]) -> str:
    """For the panels of means."""
    bars = (
        "Each point is a mean over seeds, and its bar a 95% interval. Look for differences larger than the "
        "bars."
        if plan.seeds_per_point > 1
        else "Each point is a single run, so there are no intervals, and differences may be chance."
    )
    panels = (
        f"The first {MAX_PANELS} metrics have a panel."
        if len(metrics) > MAX_PANELS
        else "Each metric has a panel."
    )
    is_long = any(len(values) > MAX_CATEGORIES for values in plan.axes.values())
    return f"{panels} {bars}" + (
        f" An axis of names shows only its first {MAX_CATEGORIES}." if is_long else ""
    )


def curves_caption(*, has_regret: bool) -> str:
    """For the learning curves."""
    regret = (
        " Cumulative regret adds up the reward lost against the best possible mean. It levels off once the "
        "agent plays well, and lucky episodes can lower it."
    )
    return (
        "An episode is one attempt at the task, and its return is its total reward. Look for the curves that "
        "rise soonest and highest. With several seeds, a band is the 95% interval of their mean."
    ) + (regret if has_regret else "")
