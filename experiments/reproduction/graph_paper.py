"""Abouheaf and Gueaieb's Figures 1–3: six agents learn to follow a leader. All of this is classical."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.statistics import estimate
from classical.sync import Policy, Trajectory, example, learn

from ..synchronisation import figures
from .exhibit import Exhibit, Setup, drawing
from .findings import Finding, claim, shown

PRINTED = "printed-actor-critic"
METHODS = {"least-squares": "Algorithm 1", "actor-critic": "Algorithm 2", PRINTED: "Algorithm 2"}
STEPS = 100
SETTLING_BAND = 0.1
"""Weights have settled once they stay within this share of their last values."""
MAX_ITERATIONS = 20
"""Our reading of the paper's "a few"."""
MAX_RATIO = 0.01
"""An error has vanished once it is below this share of its start."""


def critic_weights(setup: Setup) -> Exhibit:
    """Figure 1: how many iterations the critic's weights take to settle."""

    def settling(policy: Policy) -> float:
        history = policy.critic_history().reshape(policy.iterations + 1, -1)
        distances = np.abs(history - history[-1]).max(axis=1)
        outside = np.flatnonzero(distances >= SETTLING_BAND * np.abs(history[-1]).max())
        return float(outside.max(initial=-1) + 1)

    findings = []
    for method in METHODS:
        policies = setup.cached(_learn, method)
        count = estimate([settling(policy) for policy in policies])
        quantity = f"{METHODS[method]}: iterations until within 10% of the last weights"
        finding = claim(quantity, "a few", count, below=MAX_ITERATIONS)
        if diverged := sum(not policy.certified for policy in policies):
            reason = f"{diverged} of {len(policies)} runs ended with an unstable policy."
            finding = finding._replace(ours="no usable weights", reproduced=False, reason=reason)
        findings.append(finding.printed() if method == PRINTED else finding)
    steps = {method: setup.cached(_learn, method)[0] for method in ("least-squares", "actor-critic")}
    ours = " and ".join(f"{policy.training.steps // policy.iterations:,}" for policy in steps.values())
    why = "Algorithms 1 and 2. One short trajectory cannot determine the weights."
    findings.append(shown("Steps measured for each iteration", "7 or 11", ours, why))
    caption = (
        "Each line is one weight of agent 0's critic, over the iterations. Flat lines mean that learning "
        "has settled."
    )
    return _exhibit(setup, findings, caption, figures.draw_critic, lambda policy: policy)


def tracking_errors(setup: Setup) -> Exhibit:
    """Figure 2: whether the tracking errors vanish under each algorithm's policy."""
    findings = _shrinking(setup, "largest error", "vanishes", lambda run: run.largest_error)
    caption = (
        "Each line is the first number of one agent's tracking error. See whether all of them fall to zero."
    )
    return _exhibit(setup, findings, caption, figures.draw_errors, _run)


def states(setup: Setup) -> Exhibit:
    """Figure 3: whether the agents' states reach the leader's."""

    def distance(run: Trajectory) -> Floats:
        return np.asarray(np.abs(run.states - run.leader[:, None]).max(axis=(1, 2)))

    findings = _shrinking(setup, "distance from the leader", "synchronised", distance)
    caption = (
        "Each line is the first number of one agent's state. See whether all of them join the leader's "
        "dashed line."
    )
    return _exhibit(setup, findings, caption, figures.draw_states, _run)


def _shrinking(
    setup: Setup, name: str, published: str, size: Callable[[Trajectory], Floats]
) -> list[Finding]:
    def shrinks(policy: Policy) -> bool:
        sizes = size(policy.simulate(STEPS))
        return bool(sizes[-1] < MAX_RATIO * sizes[0])

    reason = f"Read as stable, and below {MAX_RATIO:.0%} of its start after {STEPS} steps, in every run."
    findings = []
    for method, label in METHODS.items():
        policies = setup.cached(_learn, method)
        count = sum(policy.certified and shrinks(policy) for policy in policies)
        ours = f"in {count} of {len(policies)} runs"
        finding = Finding(f"{label}: {name}", published, ours, count == len(policies), reason)
        findings.append(finding.printed() if method == PRINTED else finding)
    learned = setup.cached(_learn, "actor-critic")
    idle = replace(learned[0], gain=0 * learned[0].gain)
    sizes = size(idle.simulate(STEPS))
    ratio = estimate([policy.evaluate().cost / idle.evaluate().cost for policy in learned])
    idle_quantity = f"Doing nothing: {name} at the end, over its start"
    return [
        *findings,
        shown(idle_quantity, None, sizes[-1] / sizes[0], "The example's A is stable already."),
        shown("Algorithm 2's cost, over that of doing nothing", None, ratio, "This is what learning gains."),
    ]


def _run(policy: Policy) -> Trajectory:
    return policy.simulate(60)


def _exhibit(
    setup: Setup,
    findings: list[Finding],
    caption: str,
    draw_panel: Callable[..., None],
    subject: Callable[[Policy], Any],
) -> Exhibit:
    """The findings, with a panel for each algorithm that shows the `subject` of its first run."""

    def draw(row: Any) -> None:
        for axes, (method, label) in zip(row, METHODS.items(), strict=True):
            policy = setup.cached(_learn, method)[0]
            draw_panel(axes, example("six"), subject(policy))
            axes.set_title(f"{label}, {'as printed' if method == PRINTED else 'corrected'}")
            if not policy.certified:
                axes.text(0.5, 0.5, "diverges", color=plotting.RED, ha="center", transform=axes.transAxes)
        if row[0].get_legend() is None:
            row[0].figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)

    description = (
        f"{len(setup.cached(_learn, PRINTED))} runs of each algorithm, all classical. We read the leader as "
        "an outside one, pinned to the paper's agent 5. The plots count agents from 0."
    )
    caption += " Each panel is one algorithm's first run, and is empty if that diverged at once."
    return Exhibit(description, findings, [drawing(draw, caption, 1, len(METHODS), size=(11.5, 3.6))])


def _learn(setup: Setup, method: str) -> list[Policy]:
    seeds = [setup.seed_for("sync", method, repeat) for repeat in range(setup.size(10, 3))]
    return [learn(example("six"), method=method, seed=seed) for seed in seeds]
