"""A learner between runs: it can act, be saved, and be loaded to learn on."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Bools, Floats, Ints
from ..storage import PathLike, load_record, reading_record, save_record
from ..tasks.spaces import Numbering
from .dispatch import Rule, without_room
from .final_plan import plain_values
from .plan import Planner
from .rules import RuleSettings

KIND = "agent"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Agent:
    """`memory` is the rule's state, and `allowed` the latest mask seen in each state."""

    settings: RuleSettings
    numbering: Numbering
    memory: Rule
    allowed: Bools
    episodes: int

    @classmethod
    def new(cls, settings: RuleSettings, numbering: Numbering) -> "Agent":
        shape = numbering.states, numbering.actions
        return cls(settings, numbering, settings.new_state(*shape), np.ones(shape, bool), 0)

    @cached_property
    def values(self) -> Floats:
        """The learned value of each state and action, without any bonus for exploring."""
        return (
            plain_values(self.memory, self.allowed)
            if isinstance(self.memory, Planner)
            else self.memory.values
        )

    @cached_property
    def policy(self) -> Ints:
        """The best allowed action in each state, as the environment numbers actions."""
        return _best_allowed(self.values, self.allowed) + self.numbering.first_action

    def act(self, observation: Any, mask: ArrayLike | None = None) -> int:
        """The best action, under `mask` or else the last mask seen in that state. No circuit runs."""
        state = self.numbering.state(observation)
        allowed = self.allowed[state] if mask is None else self.numbering.checked_mask(mask, state)
        return int(_best_allowed(self.values[state], allowed)) + self.numbering.first_action

    def save(self, folder: PathLike) -> None:
        fields = {
            "settings": asdict(self.settings),
            "numbering": asdict(self.numbering),
            "episodes": self.episodes,
        }
        arrays = dict(_named_arrays(without_room(self.memory), "memory"))
        save_record(folder, KIND, FORMAT_VERSION, fields, {"allowed": self.allowed, **arrays})

    @classmethod
    def load(cls, folder: PathLike) -> "Agent":
        """The agent saved in a folder, by `save` or with a run."""
        _, fields, arrays = load_record(folder, KIND, FORMAT_VERSION)
        with reading_record(folder, KIND):
            spaces: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value
                for key, value in fields["numbering"].items()
            }
            blank = cls.new(RuleSettings.of(**fields["settings"]), Numbering(**spaces))
            memory, allowed = (
                _filled(blank.memory, "memory", arrays),
                _filled(blank.allowed, "allowed", arrays),
            )
            return cls(blank.settings, blank.numbering, memory, allowed, int(fields["episodes"]))

    def __repr__(self) -> str:
        return f"Agent(rule={self.settings.rule!r}, {self.numbering}, trained for {self.episodes:,} episodes)"


def _best_allowed(values: Floats, allowed: Bools) -> Ints:
    # An untried action may be worth −∞, and must still beat a masked one.
    scores = np.where(allowed, np.maximum(values, np.finfo(float).min), -np.inf)
    best: Ints = scores.argmax(axis=-1).astype(np.int64)
    return best


def _named_arrays(part: Any, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each field of each array by name, so that a file does not depend on the layout in memory."""
    if isinstance(part, tuple):
        for field, inner in part._asdict().items():  # type: ignore[attr-defined]
            yield from _named_arrays(inner, f"{name}.{field}")
    elif isinstance(part, np.ndarray) and part.dtype.names:
        yield from ((f"{name}.{field}", part[field]) for field in part.dtype.names)
    elif isinstance(part, np.ndarray):
        yield name, part


def _filled(blank: Any, name: str, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The inverse of `_named_arrays`. Plain numbers are settings, which `blank` has already."""
    if isinstance(blank, tuple):
        parts = blank._asdict().items()  # type: ignore[attr-defined]
        return type(blank)(*(_filled(inner, f"{name}.{field}", arrays) for field, inner in parts))
    if name.endswith(".edges"):
        blank = np.zeros(int(arrays[name.replace(".edges", ".edge_count")][0]) + 1, blank.dtype)
    for full_name, view in _named_arrays(blank, name):
        if arrays[full_name].shape != view.shape:
            raise ValueError(f"{full_name} has shape {arrays[full_name].shape}, not {view.shape}")
        view[...] = arrays[full_name]
    return blank
