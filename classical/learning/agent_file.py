"""The saved format of an agent: `agent.json` beside `agent.npz`.

Every name in the JSON file is written out here, and those of a rule's arrays in its `saved_arrays`.
Version 2 added spaces other than integers, and leaves rows of zeros out of the arrays.
Version 3 added the planner's evidence of change, and the values of users' rules.
"""

from collections.abc import Callable
from dataclasses import asdict, astuple, fields
from typing import Any, TypeVar

import numpy as np

from ..checks import Bools
from ..storage import PathLike, load_record, reading_record, save_record
from ..tasks.finite_sets import Bins, Integers, Product, Strings, Union
from ..tasks.spaces import Binning, Numbering
from .experience import Arrays, Model
from .rules.protocol import Rule
from .rules.users import UsersRule
from .settings import RuleSettings

Agent = TypeVar("Agent")
KIND = "agent"
FORMAT_VERSION = 3
SETTINGS = ("rule", "gamma", "alpha", "exploration", "decay")
"""The file's names for the fields of `RuleSettings`, in their order."""
SETS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "integers": (Integers, ("sizes", "starts", "shape", "dtype")),
    "bins": (Bins, ("sizes", "lows", "highs", "shape", "dtype")),
    "product": (Product, ("parts", "keys")),
    "union": (Union, ("parts",)),
    "strings": (Strings, ("characters", "shortest", "longest")),
}
"""Each `kind` of finite set in the file: its class, and the file's names for its fields, in their order."""


def write_agent(
    folder: PathLike,
    settings: RuleSettings,
    numbering: Numbering,
    rule: Rule | UsersRule,
    allowed: Bools,
    episodes: int,
) -> None:
    """Save the fields of an `Agent` in the newest format."""
    document = {
        "settings": dict(zip(SETTINGS, astuple(settings), strict=True)),
        "observations": _to_json(numbering.observation_set),
        "actions": _to_json(numbering.action_set),
        "binning": {"bins": numbering.binning.bins, "bound": numbering.binning.bound},
        "episodes": episodes,
    }
    arrays: dict[str, Any] = {}
    # Most states of a large task are never visited, and compressing their zeros would take seconds.
    for name, array in _named_arrays(rule, allowed).items():
        rows = array.reshape(len(array), -1).any(axis=1)
        arrays[f"{name}.rows"], arrays[name] = rows, array[rows]
    save_record(folder, KIND, FORMAT_VERSION, document, arrays)


def read_agent(folder: PathLike, agent_class: Callable[..., Agent]) -> Agent:
    """The saved agent, from any version of the format. `agent_class` takes what `write_agent` was given."""
    version, document, arrays = load_record(folder, KIND, FORMAT_VERSION)
    with reading_record(folder, KIND):
        if version > 1:
            arrays = {name: _with_zero_rows(arrays, name) for name in arrays if not name.endswith(".rows")}
        settings = RuleSettings(*(document["settings"][name] for name in SETTINGS))
        if version < 3 or settings.is_built_in:
            settings = RuleSettings.of(**asdict(settings))
        numbering = _read_numbering(version, document)
        shape = numbering.states, numbering.actions
        rule: Any = settings.new_rule(*shape)
        if hasattr(rule, "model"):
            rule = rule._replace(model=Model.empty(*shape, int(arrays["memory.model.edge_count"][0])))
        allowed = np.zeros(shape, bool)
        for name, view in _named_arrays(rule, allowed).items():
            if version < 3 and name.startswith("memory.change."):
                continue
            if arrays[name].shape != view.shape:
                raise ValueError(f"{name} has shape {arrays[name].shape}, not {view.shape}")
            view[...] = arrays[name]
        return agent_class(settings, numbering, rule, allowed, int(document["episodes"]))


def _named_arrays(rule: Rule | UsersRule, allowed: Bools) -> Arrays:
    return {"allowed": allowed, **{f"memory.{name}": view for name, view in rule.saved_arrays().items()}}


def _with_zero_rows(arrays: Arrays, name: str) -> Any:
    rows, kept = arrays[f"{name}.rows"], arrays[name]
    whole = np.zeros((len(rows), *kept.shape[1:]), kept.dtype)
    whole[rows] = kept
    return whole


def _read_numbering(version: int, document: dict[str, Any]) -> Numbering:
    if version == 1:  # Observations were a row of integers, and actions one integer.
        old = document["numbering"]
        observations = Integers(tuple(old["sizes"]), tuple(old["starts"]), (len(old["sizes"]),))
        return Numbering(observations, Integers((old["actions"],), (old["first_action"],)))
    binning = Binning.of(document["binning"]["bins"], document["binning"]["bound"])
    return Numbering(_from_json(document["observations"]), _from_json(document["actions"]), binning)


def _to_json(value: Any) -> Any:
    """A finite set, or one of its fields, as plain data."""
    for kind, (cls, names) in SETS.items():
        if isinstance(value, cls):
            values = [_to_json(getattr(value, field.name)) for field in fields(value)]
            return {"kind": kind, **dict(zip(names, values, strict=True))}
    return list(map(_to_json, value)) if isinstance(value, tuple) else value


def _from_json(saved: Any) -> Any:
    if isinstance(saved, dict):
        cls, names = SETS[saved["kind"]]
        return cls(*(_from_json(saved[name]) for name in names))
    return tuple(map(_from_json, saved)) if isinstance(saved, list) else saved
