"""Rajagopal, Figures 4.2–4.7 and Tables 4.4–4.8: noisy agents reach different targets."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from classical.assignment.published import COMPARISONS, PUBLISHED, PUBLISHED_RUNS, Published
from classical.statistics import Estimate, estimate

from ...assignment.command import assign
from ...assignment.result import AssignResult
from ..exhibit import Drawing, Exhibit, Setup, drawing
from ..findings import Finding, claim, resampled, share_estimate, shown

NAMES = {"fictitious": "fictitious play", "approach1": "Approach 1", "approach2": "Approach 2"}
RUNS = {"I": 1000, "II": 1000, "III": 400, "IV": 200}
SETTING = (
    "We read the noise of 0.1 as a variance, and take steps of 0.01 s. "
    "Approaches 1 and 2 draw from pair states, and fictitious play is classical."
)
UNSTATED = {
    "fictitious": "The dissertation gives no order of moves. Our agents take turns.",
    "approach1": "The dissertation does not say how it steps and bounds Eq. 183–186, nor what c is.",
    "approach2": "The cost depends on the order of the agents, which the dissertation does not give.",
}


def table(setup: Setup, number: str) -> Exhibit:
    """Tables 4.4–4.8: the mean, standard deviation, extremes and time of each column's runs."""
    columns = [column for column in PUBLISHED if number in column.tables]
    findings = [
        finding for column in columns for finding in _statistics(column, setup.cached(_simulate, column))
    ]
    method = f"Each column has {_runs_text(setup, columns)} runs, against {PUBLISHED_RUNS} there. {SETTING}"
    caption = (
        "Each pair sets a published mean cost beside ours. See how near the two dots are. A bar is one "
        "standard deviation each way: the scatter of single runs, not the error of the mean."
    )
    figure = drawing(partial(_draw_columns, setup, columns), caption, size=(8.5, 1.4 + 0.55 * len(columns)))
    return Exhibit(method, findings, [figure], setup.cached(_simulate, columns[-1]).logical_circuit)


def run(setup: Setup, case: str, method: str) -> Exhibit:
    """Figures 4.2, 4.4, 4.6 and 4.7: a sample run, and how often the agents end at different targets."""
    column = next(column for column in COMPARISONS if (column.case, column.method) == (case, method))
    result = setup.cached(_simulate, column)
    successes = int(result.methods[method].distinct.sum())
    distinct = share_estimate(successes, len(result.costs), scale=100)
    published = f"{column.minimum:.2f} to {column.maximum:.2f}"
    findings = [
        claim("Runs in which every agent ends at its own target, %", "unique targets", distinct, above=95),
        shown("Cost of the run shown", published, result.costs[0], "One run is a matter of luck."),
    ]
    description = f"The first of {len(result.costs):,} runs. {SETTING}"
    caption = (
        "Each line is one agent's path from its start, a black dot. See whether every agent ends at a "
        "target of its own. The wiggles are the noise."
    )
    return Exhibit(description, findings, [Drawing(result.plot, caption)], result.logical_circuit)


def cost_comparison(setup: Setup, case: str) -> Exhibit:
    """Figures 4.3 and 4.5: each run's cost under the three methods, which meet the same noise."""
    costs = {
        column.method: setup.cached(_simulate, column).costs for column in COMPARISONS if column.case == case
    }

    def saving(method: str, other: str) -> Estimate:
        return estimate(100 * (costs[other] - costs[method]) / costs[other].mean())

    def label(method: str, other: str) -> str:
        return f"Saving of {NAMES[method]} over {NAMES[other]}, %"

    if case == "I":
        pairs = itertools.combinations(costs, 2)
        findings = [claim(label(*pair), "very minimal", saving(*pair), above=-5, below=5) for pair in pairs]
    else:
        others = ("fictitious", "approach1")
        findings = [
            claim(label("approach2", other), "better", saving("approach2", other), above=0)
            for other in others
        ]

    def draw(axes: Any) -> None:
        for method, values in costs.items():
            axes.plot(values[:PUBLISHED_RUNS], ".-", lw=0.7, ms=4, label=NAMES[method])
        axes.set(xlabel="run", ylabel="total cost")
        axes.figure.legend(loc="outside upper center", ncols=3)

    description = f"All methods meet the same noise, in {len(costs['approach1']):,} runs. {SETTING}"
    caption = (
        f"The cost of each of the first {PUBLISHED_RUNS} runs, under each method. Lower is better. Within "
        "a run all methods meet the same noise, so look for a line that stays below the others."
    )
    return Exhibit(description, findings, [drawing(draw, caption, size=(8.5, 3.6))])


def _statistics(column: Published, result: AssignResult) -> list[Finding]:
    name, costs = _name(column), result.costs
    batches = costs.reshape(-1, PUBLISHED_RUNS)
    extreme = f"Of {PUBLISHED_RUNS} runs. An extreme is too erratic to judge."
    mean = resampled(f"{name}: mean", column.mean, costs, np.mean, PUBLISHED_RUNS)
    deviation = resampled(f"{name}: standard deviation", column.deviation, costs, np.std, PUBLISHED_RUNS)
    seconds = round(result.seconds / len(batches), 2)
    return [
        mean.because(UNSTATED[column.method]),
        deviation.because(UNSTATED[column.method]),
        shown(f"{name}: minimum", column.minimum, estimate(batches.min(axis=1)), extreme),
        shown(f"{name}: maximum", column.maximum, estimate(batches.max(axis=1)), extreme),
        shown(f"{name}: seconds", column.seconds, seconds, f"For {PUBLISHED_RUNS} runs, on another machine."),
    ]


def _name(column: Published) -> str:
    name = f"Case {column.case}, {NAMES[column.method]}"
    if column.gain is not None:
        name += f", K = {column.gain:g}"
        if column.gain_offset is not None:
            name += "/(T − t + c)"
    return name


def _runs_text(setup: Setup, columns: list[Published]) -> str:
    counts = sorted({len(setup.cached(_simulate, column).costs) for column in columns})
    return f"{counts[0]:,} to {counts[-1]:,}" if len(counts) > 1 else f"{counts[0]:,}"


def _draw_columns(setup: Setup, columns: list[Published], axes: Any) -> None:
    rows = np.arange(len(columns))
    costs = [setup.cached(_simulate, column).costs for column in columns]
    published = np.array([(column.mean, column.deviation) for column in columns]).T
    ours = np.array([(values.mean(), values.std()) for values in costs]).T
    for shift, (means, spreads), label in ((-0.13, published, "published"), (0.13, ours, "ours")):
        axes.errorbar(means, rows + shift, xerr=spreads, fmt="o", capsize=3, label=label)
    axes.set_yticks(rows, [_name(column) for column in columns])
    axes.set(xlabel="cost of a run: mean and standard deviation", ylim=(len(columns) - 0.5, -0.5))
    axes.figure.legend(loc="outside right upper")


def _simulate(setup: Setup, column: Published) -> AssignResult:
    return assign(
        case=column.case,
        method=column.method,
        gain=column.gain,
        gain_offset=column.gain_offset,
        runs=setup.size(RUNS[column.case], PUBLISHED_RUNS),
        backend=setup.backend,
        seed=setup.seed_for("assign", column.case),
    )
