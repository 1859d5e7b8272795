"""The learning rules, one module for each, and the table that names them.

`paper` is Rajagopal's rule (§2.2), and `dong`, `epsilon` and `softmax` are others that §2 discusses.
`ucb` is a standard baseline, and `auto` is our own. To add a rule, write a module with a class that follows
`protocol.Rule`, and give it a line in `RULES`. `users` holds a rule that a user writes in plain Python.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .auto.planner import Planner
from .dong import Dong
from .epsilon import Epsilon
from .paper import Paper
from .protocol import Rule
from .softmax import Softmax
from .ucb import Ucb


class Entry(NamedTuple):
    """`new(states, actions, gamma, **options)` makes the rule. `defaults` has each option that it takes."""

    new: Callable[..., Rule]
    defaults: dict[str, Any]
    uses_circuit: bool = True
    max_exploration: float = float("inf")


RULES = {
    "auto": Entry(partial(Planner.new, explores=True), {}),
    "paper": Entry(partial(Paper.new, repaired=True), {"alpha": 0.04}),
    "dong": Entry(Dong.new, {"alpha": "auto"}),
    "epsilon": Entry(
        Epsilon.new,
        {"alpha": "auto", "exploration": 0.1, "decay": None},
        uses_circuit=False,
        max_exploration=1,
    ),
    "softmax": Entry(Softmax.new, {"alpha": "auto", "exploration": 0.9, "decay": None}, uses_circuit=False),
    "ucb": Entry(Ucb.new, {"alpha": "auto", "exploration": 1.0, "decay": None}, uses_circuit=False),
    "printed": Entry(partial(Paper.new, repaired=False), {"alpha": 0.04}),
    "greedy": Entry(partial(Planner.new, explores=False), {}, uses_circuit=False),
}
