"""Noticing that the world has changed, by a CUSUM of conformal e-values (after Vovk). Our own addition.

A step's outcome is its reward plus the value of its successor. Standardise the latest among all outcomes of
its state and action, as z. While those are exchangeable, z has mean 0 and variance 1, whatever their
distribution. So e = (b + z)² / (b² + 1) has mean 1, and a product of such factors seldom grows large.
"""

import math

from ....compiled import step_kernel
from ...experience import Step, forget
from .optimism import ROUNDING, mean_value
from .tables import OFFSETS, Plan

ODDS_PER_STEP = 60.0
"""A change needs odds of this times the steps and the states so far, so that false alarms stay rare."""
MIN_STEPS = 100
SUSPICION = 20.0
"""A change is dated to the last step at which its odds were below this."""
MAX_KEPT = 24
"""The outcomes that raise an alarm are extreme by selection, so only this many of them stay counted."""


@step_kernel
def has_changed(plan: Plan, step: Step) -> bool:
    """Weigh a step that has just been counted, and say whether its pair's outcomes have risen or fallen."""
    counters = plan.counters[0]
    recent = plan.recent[counters.steps % len(plan.recent)]
    recent.state, recent.action, recent.reward = step.state, step.action, step.reward
    recent.successor, recent.terminated = step.successor, step.terminated
    z, evidence, odds = _standardised(plan, step), plan.evidence[step.state, step.action], 0.0
    for index, offset in enumerate(OFFSETS):
        # Each test looks to one side only. Cutting off the other can only lower the factor's mean.
        factor = max(1 + z / offset, 0.0) ** 2 / (1 + 1 / offset**2)
        evidence[index] = max(evidence[index], 1.0) * factor
        odds = max(odds, evidence[index])
    recent.odds = odds
    return bool(odds > ODDS_PER_STEP * max(counters.steps, MIN_STEPS) * counters.states_seen)


@step_kernel
def _standardised(plan: Plan, step: Step) -> float:
    """z, which is 0 where all outcomes are equal."""
    visits = plan.model.pairs[step.state, step.action].visits
    deviation = math.sqrt(plan.estimates[step.state, step.action].squares / visits)
    if deviation <= math.sqrt(ROUNDING) * plan.scale[0].spread:
        return 0.0
    outcome = step.reward + (0.0 if step.terminated else plan.gamma * plan.nodes[step.successor].propagated)
    return float((outcome - mean_value(plan, step.state, step.action)) / deviation)


@step_kernel
def steps_since_change(plan: Plan, step: Step) -> int:
    """How many of the recent steps, this one included, came after the change that it has shown."""
    steps, since, kept = plan.counters[0].steps, 1, 1
    for age in range(1, min(steps, len(plan.recent))):
        recent = plan.recent[(steps - age) % len(plan.recent)]
        if recent.state == step.state and recent.action == step.action:
            if recent.odds < SUSPICION or kept == MAX_KEPT:
                break
            since, kept = age + 1, kept + 1
    return since


@step_kernel
def recent_step(plan: Plan, age: int) -> Step:
    """The step that came this many before the latest."""
    recent = plan.recent[(plan.counters[0].steps - age) % len(plan.recent)]
    return Step(recent.state, recent.action, recent.reward, recent.successor, recent.terminated, False)


@step_kernel
def forget_state(plan: Plan, state: int) -> None:
    """Make all of the state's actions untried, since the others may have changed unseen."""
    for action in range(plan.values.shape[1]):
        forget(plan.model, state, action)
        estimate = plan.estimates[state, action]
        estimate.next_value_sum = estimate.squares = 0.0
        for index in range(len(OFFSETS)):
            plan.evidence[state, action, index] = 0.0
    for index in range(len(plan.recent)):
        if plan.recent[index].state == state:
            plan.recent[index].odds = 0.0
