"""A learner between runs: it can act, be saved, and be loaded to learn on."""

import os
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import Bools, Floats, Ints
from ..errors import InputError
from ..storage import PathLike, load_record, reading_record, save_record
from ..tasks.finite_sets import Integers, from_json, to_json
from ..tasks.spaces import Binning, Numbering
from .dispatch import Rule
from .rules.auto.tables import Planner
from .rules.auto.value_iteration import plain_values
from .settings import RuleSettings

KIND = "agent"
FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False, repr=False)
class Agent:
    """`memory` is the rule's state, and `allowed` the latest mask seen in each state."""

    settings: RuleSettings
    numbering: Numbering
    memory: Rule
    allowed: Bools
    episodes: int

    def __post_init__(self) -> None:
        if not (isinstance(self.settings, RuleSettings) and isinstance(self.numbering, Numbering)):
            raise InputError("An Agent comes from qagents.learn(...).agent, or from Agent.load(folder).")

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
        """The number of the best allowed action in each state. `Discrete` actions keep their own numbers."""
        return _best_allowed(self.values, self.allowed) + self.numbering.first_action

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The best action for `env.step`, under `mask` or else the state's last mask. No circuit runs."""
        state = self.numbering.state(observation)
        allowed = self.allowed[state] if mask is None else self.numbering.checked_mask(mask, state)
        return self.numbering.action_set.member(int(_best_allowed(self.values[state], allowed)))

    def save(self, folder: PathLike) -> None:
        fields = {
            "settings": asdict(self.settings),
            "observations": to_json(self.numbering.observation_set),
            "actions": to_json(self.numbering.action_set),
            "binning": self.numbering.binning._asdict(),
            "episodes": self.episodes,
        }
        arrays = {"allowed": self.allowed, **dict(_named_arrays(self.memory, "memory"))}
        save_record(_checked_folder(folder), KIND, FORMAT_VERSION, fields, _without_zero_rows(arrays))

    @classmethod
    def load(cls, folder: PathLike) -> "Agent":
        """The agent saved in a folder, by `save` or with a run."""
        version, fields, arrays = load_record(_checked_folder(folder), KIND, FORMAT_VERSION)
        with reading_record(folder, KIND):
            arrays = arrays if version == 1 else _with_zero_rows(arrays)
            blank = cls.new(RuleSettings.of(**fields["settings"]), _saved_numbering(version, fields))
            memory, allowed = (
                _filled(blank.memory, "memory", arrays),
                _filled(blank.allowed, "allowed", arrays),
            )
            return cls(blank.settings, blank.numbering, memory, allowed, int(fields["episodes"]))

    def __repr__(self) -> str:
        return f"Agent(rule={self.settings.rule!r}, {self.numbering}, trained for {self.episodes:,} episodes)"


def _checked_folder(folder: Any) -> PathLike:
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"folder must be a path, not {reprlib.repr(folder)}.")
    return folder


def _saved_numbering(version: int, fields: Mapping[str, Any]) -> Numbering:
    if version == 1:  # Observations were a row of integers, and actions one integer.
        old = fields["numbering"]
        observations = Integers(tuple(old["sizes"]), tuple(old["starts"]), (len(old["sizes"]),))
        return Numbering(observations, Integers((old["actions"],), (old["first_action"],)))
    sets = from_json(fields["observations"]), from_json(fields["actions"])
    return Numbering(*sets, Binning.of(**fields["binning"]))


def _without_zero_rows(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Most states of a large task are never met, and compressing their zeros would take seconds."""
    kept: dict[str, Any] = {}
    for name, array in arrays.items():
        kept[f"{name}.rows"] = rows = array.reshape(len(array), -1).any(axis=1)
        kept[name] = array[rows]
    return kept


def _with_zero_rows(kept: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    arrays = {}
    for name in (name for name in kept if not name.endswith(".rows")):
        rows, array = kept[f"{name}.rows"], kept[name]
        arrays[name] = np.zeros((len(rows), *array.shape[1:]), array.dtype)
        arrays[name][rows] = array
    return arrays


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
