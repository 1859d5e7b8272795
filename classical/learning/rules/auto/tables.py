"""The state of the rule `auto`: a counted model, and optimistic values planned on it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....checks import Bools, Floats, Ints
from ...experience import Model
from .priority_queue import empty_queue

LONGEST_HORIZON = 10_000
HORIZON_PER_STATE = 10
"""Without any discount, a loop that never ends would have no value. The longer of these limits holds."""

ESTIMATE = np.dtype(
    [
        ("onward_sum", "f8"),  # The sum over visits of the successor's passed-on value.
        ("scatter", "f8"),  # The squared deviations of reward plus onward value.
        ("bonus", "f8"),  # Added to the value, for noise.
        ("bad_luck", "f8"),  # The weight given to a good outcome that has not been seen yet.
    ],
    align=True,
)
NOISE = np.dtype(
    [
        ("pairs", "f8"),  # How many pairs were visited twice or more. The other fields are sums over them.
        ("variance", "f8"),  # Of one step's reward plus onward value.
        ("branching", "f8"),  # The chance that two visits lead to different states.
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("value", "f8"),
        ("passed_on", "f8"),  # The value that the state's predecessors know.
        ("slack", "f8"),  # A smaller change is lost in the noise, and waits.
        ("met", "?"),
    ],
    align=True,
)
SCALE = np.dtype(
    [
        ("lowest_reward", "f8"),
        ("highest_reward", "f8"),
        ("best_value", "f8"),  # The most that the rewards seen so far could be worth.
        ("spread", "f8"),  # The size of differences in value.
        ("hope", "f8"),  # The value of an outcome that has not been seen yet.
        ("ceiling", "f8"),  # The value of an action that has not been tried yet.
        ("has_ended", "?"),
    ],
    align=True,
)
CLOCK = np.dtype([(name, "i8") for name in ("steps", "last_discovery", "longest_wait", "states_met", "turn")])


class Planner(NamedTuple):
    """`noise` has a row for each state, and a last one for their sum. `met` lists the states met so far.

    `contenders` is room for one flag per action, which kernels may overwrite.
    """

    values: Floats
    model: Model
    estimates: NDArray[Any]
    nodes: NDArray[Any]
    noise: NDArray[Any]
    met: Ints
    queue: NDArray[Any]
    scale: NDArray[Any]
    clock: NDArray[Any]
    contenders: Bools
    gamma: float
    explores: bool

    @classmethod
    def new(cls, states: int, actions: int, gamma: float, *, explores: bool) -> "Planner":
        scale = np.zeros(1, SCALE)
        scale["lowest_reward"], scale["highest_reward"], scale["best_value"] = np.inf, -np.inf, -np.inf
        return cls(
            values=np.zeros((states, actions)),
            model=Model.empty(states, actions),
            estimates=np.zeros((states, actions), ESTIMATE),
            nodes=np.zeros(states, NODE),
            noise=np.zeros(states + 1, NOISE),
            met=np.zeros(states, np.int64),
            queue=empty_queue(states),
            scale=scale,
            clock=np.zeros(1, CLOCK),
            contenders=np.zeros(actions, bool),
            gamma=min(gamma, 1 - 1 / max(LONGEST_HORIZON, HORIZON_PER_STATE * states)),
            explores=explores,
        )
