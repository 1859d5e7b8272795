"""Abouheaf and Gueaieb's Figures 1–3: six agents learn to follow a leader. All of this is classical."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.statistics import estimate
from classical.sync import Policy, Trajectory, example, learn

from ..synchronisation import figures
from .exhibit import Exhibit, Setup
from .findings import Finding, claim, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PRINTED = "printed-actor-critic"
METHODS = {"least-squares": "Algorithm 1", "actor-critic": "Algorithm 2", PRINTED: "Algorithm 2"}
STEPS = 100
SETTLED = 0.1
"""Weights have settled once they stay within this share of their last values."""
FEW = 20
SMALL = 0.01


def critic_weights(setup: Setup) -> Exhibit:
    def settling(policy: Policy) -> float:
        history = policy.critic_history().reshape(policy.iterations + 1, -1)
        distances = np.abs(history - history[-1]).max(axis=1)
        return float(np.flatnonzero(distances >= SETTLED * np.abs(history[-1]).max()).max(initial=-1) + 1)

    findings = []
    for method in METHODS:
        policies = setup.once(_learn, method)
        count = estimate([settling(policy) for policy in policies])
        finding = claim(
            f"{METHODS[method]}: iterations until within 10% of the last weights", "a few", count, below=FEW
        )
        if diverged := sum(not policy.certified for policy in policies):
            reason = f"{diverged} of {len(policies)} runs ended with an unstable policy."
            finding = finding._replace(ours="no usable weights", reproduced=False, reason=reason)
        findings.append(finding.printed() if method == PRINTED else finding)
    steps = {method: setup.once(_learn, method)[0] for method in ("least-squares", "actor-critic")}
    ours = " and ".join(f"{policy.training.steps // policy.iterations:,}" for policy in steps.values())
    why = "Algorithms 1 and 2. One short trajectory cannot determine the weights."
    findings.append(shown("Steps measured for each iteration", "7 or 11", ours, why))
    return Exhibit(
        _method(setup), findings, [lambda: _draw(setup, figures.draw_critic, lambda policy: policy)]
    )


def tracking_errors(setup: Setup) -> Exhibit:
    findings = _shrinking(setup, "largest error", "vanishes", lambda run: run.largest_error)
    return Exhibit(_method(setup), findings, [lambda: _draw(setup, figures.draw_errors, _run)])


def states(setup: Setup) -> Exhibit:
    def distance(run: Trajectory) -> Floats:
        return np.asarray(np.abs(run.states - run.leader[:, None]).max(axis=(1, 2)))

    findings = _shrinking(setup, "distance from the leader", "synchronised", distance)
    return Exhibit(_method(setup), findings, [lambda: _draw(setup, figures.draw_states, _run)])


def _shrinking(
    setup: Setup, name: str, published: str, size: Callable[[Trajectory], Floats]
) -> list[Finding]:
    def shrinks(policy: Policy) -> bool:
        sizes = size(policy.simulate(STEPS))
        return bool(sizes[-1] < SMALL * sizes[0])

    findings = []
    for method, label in METHODS.items():
        policies = setup.once(_learn, method)
        count = sum(policy.certified and shrinks(policy) for policy in policies)
        reason = f"Read as stable, and below {SMALL:.0%} of its start after {STEPS} steps, in every run."
        finding = Finding(
            f"{label}: {name}",
            published,
            f"in {count} of {len(policies)} runs",
            count == len(policies),
            reason,
        )
        findings.append(finding.printed() if method == PRINTED else finding)
    learned = setup.once(_learn, "actor-critic")
    idle = replace(learned[0], gain=0 * learned[0].gain)
    sizes = size(idle.simulate(STEPS))
    ratio = estimate([policy.evaluate().cost / idle.evaluate().cost for policy in learned])
    return [
        *findings,
        shown(
            f"Doing nothing: {name} at the end, over its start",
            None,
            sizes[-1] / sizes[0],
            "The example's A is stable already.",
        ),
        shown("Algorithm 2's cost, over that of doing nothing", None, ratio, "This is what learning gains."),
    ]


def _run(policy: Policy) -> Trajectory:
    return policy.simulate(60)


def _draw(setup: Setup, draw: Callable[..., None], subject: Callable[[Policy], Any]) -> "Figure":
    with plotting.figure(1, len(METHODS), size=(11.5, 3.6)) as (canvas, row):
        for axes, (method, label) in zip(row, METHODS.items(), strict=True):
            policy = setup.once(_learn, method)[0]
            draw(axes, example("six"), subject(policy))
            axes.set_title(f"{label}, {'as printed' if method == PRINTED else 'corrected'}")
            if not policy.certified:
                axes.text(0.5, 0.5, "diverges", color=plotting.RED, ha="center", transform=axes.transAxes)
        if row[0].get_legend() is None:
            canvas.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)
    return canvas


def _method(setup: Setup) -> str:
    return (
        f"{len(setup.once(_learn, PRINTED))} runs of each algorithm, all classical. We read the leader as an "
        "outside one, pinned to the paper's agent 5. The plots count agents from 0."
    )


def _learn(setup: Setup, method: str) -> list[Policy]:
    seeds = [setup.seed_for("sync", method, repeat) for repeat in range(setup.size(10, 3))]
    return [learn(example("six"), method=method, seed=seed) for seed in seeds]
