"""A user's own rule: a Python object that marks actions, which the pool's circuits then amplify."""

import copy
import reprlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...checks import Floats
from ...errors import InputError, RunError, options_spelled
from ...tasks.task import describe_error
from ..experience import Arrays

SIGNATURES = {"mark": "state, valid", "update": "state, action, reward, next_state, terminated"}
ROUNDING = 1e-9
"""By how much a probability may lie outside [0, 1]."""


class MarkingRule(Protocol):
    """What a user writes. States and actions are numbered from 0.

    Three more methods are called if they exist: `setup(states, actions, gamma, rng)` before the first step,
    `end_episode()` after each episode's last update, and `action_values()`, which gives Q(s, a) of shape
    (states, actions) for the final policy.
    """

    def mark(self, state: int, valid: list[int], /) -> tuple[Any, float]:
        """Some of the `valid` actions, and the probability that they get in all."""

    def update(self, state: int, action: int, reward: float, next_state: int, terminated: bool, /) -> object:
        """Learn from one step."""


class Marked(NamedTuple):
    """A checked answer of `mark`. Both lists of actions are in ascending order."""

    marked: list[int]
    valid: list[int]
    probability: float


@dataclass
class UsersRule:
    """A user's rule, as an agent holds it.

    Attributes:
        rule: The user's object. Saved agents hold no code, so it is None after loading.
        values: What the policy maximises, of shape (states, actions), as of the last call of `with_values`.
        latest: Each state's latest marking.
    """

    name: str
    rule: Any
    values: Floats
    latest: dict[int, Marked] = field(default_factory=dict)
    is_set_up: bool = False

    @classmethod
    def new(cls, name: str, rule: MarkingRule | None, states: int, actions: int) -> "UsersRule":
        """The rule before any step."""
        return cls(name, rule, np.full((states, actions), -np.inf))

    def set_up(self, gamma: float, rng: np.random.Generator) -> None:
        """Tell the rule about its task, unless it has learned already."""
        if self.rule is None:
            raise InputError(
                f"A saved agent holds the policy of the rule {self.name}, but not its code, so it can be "
                "evaluated but cannot learn on. In Python, continue from the result or Learner itself."
            )
        if not self.is_set_up:
            self.call_optional("setup", *self.values.shape, gamma, rng)
            self.is_set_up = True

    def mark(self, state: int, valid: list[int]) -> Marked:
        """Ask the rule once, and check its answer."""
        try:
            answer = self.rule.mark(state, valid.copy())
        except Exception as error:
            raise self.failure(f"mark({state}, {reprlib.repr(valid)})", error) from error
        try:
            given, probability = answer
            given = list(given) if hasattr(given, "__iter__") else [given]
            chosen, is_probability = set(given), -ROUNDING <= probability <= 1 + ROUNDING
            probability = float(probability)
        except (TypeError, ValueError):
            raise self._refusal(state, answer, "Return (marked actions, their total probability).") from None
        marked = [action for action in valid if action in chosen]
        if not 0 < len(marked) == len(given) or isinstance(given[0], (bool, np.bool_)):
            remedy = f"Mark one or more of the valid actions {reprlib.repr(valid)}, each once, by its number."
            raise self._refusal(state, answer, remedy)
        if not is_probability:
            raise self._refusal(state, answer, "The probability must be from 0 to 1.")
        self.latest[state] = checked = Marked(marked, valid, probability)
        return checked

    def call_optional(self, method: str, *arguments: Any) -> Any:
        """The answer of a method of the rule, or None if it has no such method."""
        if not has_method(self.rule, method):
            return None
        try:
            with options_spelled(None):
                return getattr(self.rule, method)(*arguments)
        except Exception as error:
            raise self.failure(f"{method}()", error) from error

    def failure(self, call: str, error: Exception) -> RunError:
        """The error for an exception in the rule's own code."""
        return RunError(f"The rule {self.name} failed in {call}. {describe_error(error)}")

    def with_values(self) -> "UsersRule":
        """With the rule's `action_values`, or else each action's probability in the latest marking."""
        values = np.full(self.values.shape, -np.inf)
        if has_method(self.rule, "action_values"):
            given = self.call_optional("action_values")
            try:
                is_sound = np.shape(given) == values.shape and not np.isnan(given).any()
            except (TypeError, ValueError):
                is_sound = False
            if not is_sound:
                raise InputError(
                    f"The rule {self.name} returned {reprlib.repr(given)} from action_values(). Return "
                    f"numbers of shape {values.shape}, none of them NaN."
                )
            values[:] = given
        else:
            for state, (marked, valid, probability) in self.latest.items():
                values[state, valid] = (1 - probability) / max(len(valid) - len(marked), 1)
                values[state, marked] = (probability if marked != valid else 1) / len(marked)
        return UsersRule(self.name, self.rule, values, self.latest, self.is_set_up)

    def saved_arrays(self) -> Arrays:
        """The arrays by their names in a saved agent."""
        return {"values": self.values}

    def _refusal(self, state: int, answer: Any, remedy: str) -> InputError:
        return InputError(
            f"The rule {self.name} returned {reprlib.repr(answer)} from mark() in state {state}. {remedy}"
        )


def has_method(rule: Any, name: str) -> bool:
    """Whether the user's object has a method of this name."""
    return callable(getattr(rule, name, None))


def checked_copy(name: str, rule: Any) -> MarkingRule:
    """A deep copy of the user's object, which must have the methods of a rule."""
    for method, parameters in SIGNATURES.items():
        if not has_method(rule, method):
            raise InputError(f"The rule {name} has no method {method}. Give it {method}(self, {parameters}).")
    try:
        duplicate: MarkingRule = copy.deepcopy(rule)
    except Exception as error:
        raise InputError(
            f"Each run starts from a copy of the rule, and {name} cannot be copied ({error}). Keep open "
            "files, locks and generators outside it."
        ) from error
    return duplicate
