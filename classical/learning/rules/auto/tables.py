"""The arrays of the rule `auto`: a counted model, and optimistic values planned on it. Our own addition."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ....checks import Bools, Floats, Ints
from ...experience import Arrays, Model, columns
from .priority_queue import empty_queue

MAX_HORIZON = 10_000
HORIZON_PER_STATE = 10
"""Without any discount, a loop that never ends would have no value. The longer of these limits holds."""
OFFSETS = (0.8, -0.8, 2.0, -2.0, 5.0, -5.0, 12.0, -12.0)
"""Each is the b of a test in `change`, which suits a shift in the mean of about 2/b standard deviations."""
RECENT_STEPS = 256

ESTIMATE = np.dtype(
    [
        ("next_value_sum", "f8"),  # The sum over visits of the successor's propagated value.
        ("squares", "f8"),  # The squared deviations of reward plus next value.
        ("bonus", "f8"),  # Added to the value, for noise.
        ("unseen_weight", "f8"),  # The weight given to a good outcome that has not been seen yet.
    ],
    align=True,
)
NOISE = np.dtype(
    [
        ("pairs", "f8"),  # How many pairs were visited twice or more. The other fields are sums over them.
        ("variance", "f8"),  # Of one step's reward plus next value.
        ("branching", "f8"),  # The chance that two visits lead to different states.
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("value", "f8"),
        ("propagated", "f8"),  # The value that the state's predecessors know.
        ("threshold", "f8"),  # A smaller change is lost in the noise, and waits.
        ("seen", "?"),
    ],
    align=True,
)
SCALE = np.dtype(
    [
        ("lowest_reward", "f8"),
        ("highest_reward", "f8"),
        ("best_value", "f8"),  # The most that the rewards seen so far could be worth.
        ("spread", "f8"),  # The size of differences in value.
        ("unseen_value", "f8"),  # The value of an outcome that has not been seen yet.
        ("untried_value", "f8"),  # The value of an action that has not been tried yet.
        ("has_ended", "?"),
    ],
    align=True,
)
RECENT = np.dtype(
    [
        ("state", "i8"),
        ("action", "i8"),
        ("reward", "f8"),
        ("successor", "i8"),
        ("odds", "f8"),  # Of a change in this state and action, after this step.
        ("terminated", "?"),
    ],
    align=True,
)
COUNTERS = np.dtype(
    [(name, "i8") for name in ("steps", "last_discovery", "longest_wait", "states_seen", "last_refreshed")]
)
"""A discovery is the first try of an action in a state. `last_refreshed` is an index into `seen`."""


class Plan(NamedTuple):
    """The planner's state, which kernels change in place.

    Attributes:
        values: The optimistic Q(s, a), of shape (states, actions). `estimates` holds its parts.
        evidence: The odds of a change, of shape (states, actions, offsets).
        recent: The latest steps, in a ring.
        nodes: The value of each state.
        noise: A row for each state, and a last one for their sum.
        seen: The states seen so far, in that order.
        queue: The states whose predecessors await a change in their value.
        candidates: Room for one flag for each action, which kernels may overwrite.
    """

    values: Floats
    model: Model
    estimates: NDArray[Any]
    evidence: NDArray[np.float32]
    recent: NDArray[Any]
    nodes: NDArray[Any]
    noise: NDArray[Any]
    seen: Ints
    queue: NDArray[Any]
    scale: NDArray[Any]
    counters: NDArray[Any]
    candidates: Bools
    gamma: float
    explores: bool

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, *, explores: bool) -> Self:
        """The rule before any step. Unless it `explores`, it always takes a best action."""
        scale = np.zeros(1, SCALE)
        scale["lowest_reward"], scale["highest_reward"], scale["best_value"] = np.inf, -np.inf, -np.inf
        return cls(
            values=np.zeros((states, actions)),
            model=Model.empty(states, actions),
            estimates=np.zeros((states, actions), ESTIMATE),
            evidence=np.zeros((states, actions, len(OFFSETS)), np.float32),
            recent=np.zeros(RECENT_STEPS, RECENT),
            nodes=np.zeros(states, NODE),
            noise=np.zeros(states + 1, NOISE),
            seen=np.zeros(states, np.int64),
            queue=empty_queue(states),
            scale=scale,
            counters=np.zeros(1, COUNTERS),
            candidates=np.zeros(actions, bool),
            gamma=min(gamma, 1 - 1 / max(MAX_HORIZON, HORIZON_PER_STATE * states)),
            explores=explores,
        )

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {
            "values": self.values,
            **self.model.saved_arrays(),
            **columns("estimates", self.estimates, onward_sum="next_value_sum", scatter="squares"),
            **columns("estimates", self.estimates, "bonus", bad_luck="unseen_weight"),
            "change.evidence": self.evidence,
            **columns("change", self.recent, "state", "action", "reward", "successor", "odds", "terminated"),
            **columns("nodes", self.nodes, "value", passed_on="propagated", slack="threshold", met="seen"),
            **columns("noise", self.noise, "pairs", "variance", "branching"),
            "met": self.seen,
            **columns("queue", self.queue, "priority", "state", "place_of_state"),
            **columns("scale", self.scale, "lowest_reward", "highest_reward", "best_value", "spread"),
            **columns("scale", self.scale, "has_ended", hope="unseen_value", ceiling="untried_value"),
            **columns("clock", self.counters, "steps", "last_discovery", "longest_wait"),
            **columns("clock", self.counters, states_met="states_seen", turn="last_refreshed"),
            "contenders": self.candidates,
        }
