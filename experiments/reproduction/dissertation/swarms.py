"""Figures 4.2–4.7 and Tables 4.4–4.8: noisy agents reach different targets."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from classical import plotting
from classical.assignment.published import COMPARISONS, PUBLISHED, PUBLISHED_RUNS, Published
from classical.statistics import Estimate, counted_estimates, estimate

from ...assignment.command import assign
from ...assignment.result import AssignResult
from ..exhibit import Exhibit, Setup
from ..findings import Finding, claim, resampled, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
    columns = [column for column in PUBLISHED if number in column.tables]
    findings = [finding for column in columns for finding in _statistics(column, setup.once(_study, column))]
    method = f"Each column has {_runs_text(setup, columns)} runs, against {PUBLISHED_RUNS} there. {SETTING}"
    return Exhibit(
        method,
        findings,
        [lambda: _draw_columns(setup, columns)],
        setup.once(_study, columns[-1]).logical_circuit,
    )


def run(setup: Setup, case: str, method: str) -> Exhibit:
    column = next(column for column in COMPARISONS if (column.case, column.method) == (case, method))
    study = setup.once(_study, column)
    successes = int(study.methods[method].distinct.sum())
    shares, margins = counted_estimates([[len(study.costs) - successes, successes]], [0, 1])
    distinct = Estimate(100 * float(shares[0]), 100 * float(margins[0]))
    findings = [
        claim("Runs in which every agent ends at its own target, %", "unique targets", distinct, above=95),
        shown(
            "Cost of the run shown",
            f"{column.minimum:.2f} to {column.maximum:.2f}",
            study.costs[0],
            "One run is a matter of luck.",
        ),
    ]
    return Exhibit(
        f"The first of {len(study.costs):,} runs. {SETTING}", findings, [study.plot], study.logical_circuit
    )


def cost_comparison(setup: Setup, case: str) -> Exhibit:
    costs = {column.method: setup.once(_study, column).costs for column in COMPARISONS if column.case == case}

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

    def draw() -> "Figure":
        with plotting.figure(size=(8.5, 3.6)) as (canvas, axes):
            for method, values in costs.items():
                axes.plot(values[:PUBLISHED_RUNS], ".-", lw=0.7, ms=4, label=NAMES[method])
            axes.set(xlabel="run", ylabel="total cost")
            canvas.legend(loc="outside upper center", ncols=3)
        return canvas

    return Exhibit(
        f"All methods meet the same noise, in {len(costs['approach1']):,} runs. {SETTING}", findings, [draw]
    )


def _statistics(column: Published, study: AssignResult) -> list[Finding]:
    name, costs = _name(column), study.costs
    batches = costs.reshape(-1, PUBLISHED_RUNS)
    extreme = f"Of {PUBLISHED_RUNS} runs. An extreme is too erratic to judge."
    return [
        *(
            resampled(f"{name}: {label}", published, costs, statistic, PUBLISHED_RUNS).because(
                UNSTATED[column.method]
            )
            for label, published, statistic in (
                ("mean", column.mean, np.mean),
                ("standard deviation", column.deviation, np.std),
            )
        ),
        shown(f"{name}: minimum", column.minimum, estimate(batches.min(axis=1)), extreme),
        shown(f"{name}: maximum", column.maximum, estimate(batches.max(axis=1)), extreme),
        shown(
            f"{name}: seconds",
            column.seconds,
            round(study.seconds / len(batches), 2),
            f"For {PUBLISHED_RUNS} runs, on another machine.",
        ),
    ]


def _name(column: Published) -> str:
    gain = (
        ""
        if column.gain is None
        else f", K = {column.gain:g}{'/(T − t + c)' * (column.gain_offset is not None)}"
    )
    return f"Case {column.case}, {NAMES[column.method]}{gain}"


def _runs_text(setup: Setup, columns: list[Published]) -> str:
    counts = sorted({len(setup.once(_study, column).costs) for column in columns})
    return f"{counts[0]:,}" + f" to {counts[-1]:,}" * (len(counts) > 1)


def _draw_columns(setup: Setup, columns: list[Published]) -> "Figure":
    with plotting.figure(size=(8.5, 1.4 + 0.55 * len(columns))) as (canvas, axes):
        rows = np.arange(len(columns))
        costs = [setup.once(_study, column).costs for column in columns]
        published = np.array([(column.mean, column.deviation) for column in columns]).T
        ours = np.array([(values.mean(), values.std()) for values in costs]).T
        for shift, (means, spreads), label in ((-0.13, published, "published"), (0.13, ours, "ours")):
            axes.errorbar(means, rows + shift, xerr=spreads, fmt="o", capsize=3, label=label)
        axes.set_yticks(rows, [_name(column) for column in columns])
        axes.set(xlabel="cost of a run: mean and standard deviation", ylim=(len(columns) - 0.5, -0.5))
        canvas.legend(loc="outside right upper")
    return canvas


def _study(setup: Setup, column: Published) -> AssignResult:
    return assign(
        case=column.case,
        method=column.method,
        gain=column.gain,
        gain_offset=column.gain_offset,
        runs=setup.size(RUNS[column.case], PUBLISHED_RUNS),
        backend=setup.backend,
        seed=setup.seed_for("assign", column.case),
    )
