"""The rules `paper` and `printed`: SARSA with Grover selection (Rajagopal, §2.2.1, Steps 1 to 5).

As printed, Eq. 47 gives a goodness above 1 for negative values, one below 0.3 that suppresses the best
action, and 0 for the move that wins. The repaired rule clips it to [0.3, 1], gives a move that ends the
episode 1, and marks all tied actions. Both learn the next states that Eq. 47 needs from counts.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from ...checks import Bools, Floats
from ...compiled import step_kernel
from ...grover import paper_phases
from ...pool import Draws
from ..experience import Arrays, Model, Step, columns, record, successor_sums
from ..selection import best_action, draw_action, mark_best, only_first, probability_level

UNIFORM_GOODNESS = 0.3
NO_STATE = -1
PREVIOUS_STEP = np.dtype([("state", "i8"), ("action", "i8"), ("reward", "f8")], align=True)
register_jitable(paper_phases)


class Paper(NamedTuple):
    """`best_values` is max Q(s, ·). `previous` is the last step, whose target needs the next action."""

    values: Floats
    best_values: Floats
    model: Model
    previous: NDArray[Any]
    gamma: float
    alpha: float
    repaired: bool

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, alpha: float, repaired: bool) -> "Paper":
        """The rule before any step, with the learning rate `alpha`."""
        model, previous = Model.empty(states, actions), no_previous_step()
        return cls(np.zeros((states, actions)), np.zeros(states), model, previous, gamma, alpha, repaired)

    @step_kernel
    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """Steps 1 to 4: mark the best action, and amplify it by its goodness φ."""
        values = self.values[state]
        marking = mark_best(values, allowed[state], 0.0)
        if not self.repaired:
            marking = only_first(marking)
        phi = goodness(self, allowed, state, marking.best)
        probability = amplified_probability(marking.marked / marking.valid, phi)
        level = probability_level(marking, probability, uniform)
        return draw_action(draws, values, allowed[state], marking, level)

    @step_kernel
    def update(self, allowed: Bools, step: Step) -> None:
        """Step 5, which is Eq. 23 (SARSA): the target of Q(s, a) is r + γ·Q(s′, a′)."""
        previous = self.previous[0]
        record(self.model, step)
        if previous.state != NO_STATE:
            target = previous.reward + self.gamma * self.values[step.state, step.action]
            _td_update(self, allowed, previous.state, previous.action, target)
        previous.state, previous.action, previous.reward = step.state, step.action, step.reward
        if step.terminated or step.truncated:
            # No action follows a truncated step, so its future is that of the best one.
            future = 0.0 if step.terminated else self.best_values[step.successor]
            _td_update(self, allowed, step.state, step.action, step.reward + self.gamma * future)
            previous.state = NO_STATE

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {
            "values": self.values,
            "best_values": self.best_values,
            **self.model.saved_arrays(),
            **columns("waiting", self.previous, "state", "action", "reward"),
        }


def no_previous_step() -> NDArray[Any]:
    """The value of `Paper.previous` at the start of an episode."""
    return np.array([(NO_STATE, NO_STATE, 0.0)], PREVIOUS_STEP)


@step_kernel
def amplified_probability(share: float, phi: float) -> float:
    """The marked probability, from `share`, after Eq. 44 with l = 1 and the phases of Eq. 46 for φ."""
    phi1, phi2 = paper_phases(phi)
    sines = math.sin(phi1 / 2) * math.sin(phi2 / 2)
    return share + 8 * share * (1 - share) * sines * (math.cos((phi1 - phi2) / 2) - 2 * share * sines)


@step_kernel
def goodness(rule: Paper, allowed: Bools, state: int, best: int) -> float:
    """Eq. 47's φ: the value that the `best` action leads to, over the highest that any action leads to."""
    highest = -np.inf
    for action in range(rule.values.shape[1]):
        if allowed[state, action]:
            highest = max(highest, _next_value(rule, state, action)[0])
    value, p_terminal = _next_value(rule, state, best)
    ratio = UNIFORM_GOODNESS if highest == 0 or value / highest < 0 else value / highest
    if not rule.repaired:
        return ratio
    return p_terminal + (1 - p_terminal) * min(max(ratio, UNIFORM_GOODNESS), 1.0)


@step_kernel
def _next_value(rule: Paper, state: int, action: int) -> tuple[float, float]:
    """The mean of max Q(s′, ·) over the counted next states s′, and the share of steps that terminated."""
    value_sum, terminations = successor_sums(rule.model, rule.best_values, state, action)
    visits = max(rule.model.pairs[state, action].visits, 1.0)
    return value_sum / visits, terminations / visits


@step_kernel
def _td_update(rule: Paper, allowed: Bools, state: int, action: int, target: float) -> None:
    values = rule.values[state]
    values[action] += rule.alpha * (target - values[action])
    rule.best_values[state] = values[best_action(values, allowed[state])]
