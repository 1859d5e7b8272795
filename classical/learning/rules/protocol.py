"""What the training loops and the saved format need of a learning rule."""

from typing import Protocol

from ...checks import Bools, Floats
from ...pool import Draws
from ..experience import Arrays, Step


class Rule(Protocol):
    """A named tuple of arrays and numbers, whose methods `select` and `update` are step kernels.

    numba tells such tuples apart by the name of their class, so each rule needs a name of its own. A field
    `model` must be an `experience.Model`, which the loops enlarge as needed.
    """

    @property
    def values(self) -> Floats:
        """Q(s, a), of shape (states, actions)."""

    def select(self, allowed: Bools, draws: Draws, state: int, uniform: float) -> int:
        """The action in `state`. If a key of the pool is empty, change nothing and return ~key.

        `allowed` is the action mask, of shape (states, actions), and `uniform` is random in [0, 1).
        `selection.draw_action` takes a shot from the pool in that way, so a rule can return its result.
        """

    def update(self, allowed: Bools, step: Step) -> None:
        """Learn from one step, in place."""

    def saved_arrays(self) -> Arrays:
        """Each array's name in a saved agent, with a view that loading fills. These names never change."""
