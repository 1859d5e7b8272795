"""A team game from a TOML file."""

from pathlib import Path
from typing import Any

from pydantic import StrictFloat, StrictInt

from ..errors import InputError
from ..files import TomlModel, read_toml
from ..quantities import quantity
from ..storage import PathLike
from .game import TeamGame

ANY = "*"


class Rule(TomlModel):
    """A reward for the inputs and actions that match. A key that is left out matches all."""

    inputs: list[StrictInt | str] | None = None
    actions: list[StrictInt | str] | None = None
    reward: StrictFloat | str


class TeamFile(TomlModel):
    """The keys of a team's file. `TeamGame` checks the tables, for files and for Python alike."""

    name: str | None = None
    inputs: list[StrictInt | list[StrictInt | str]] | None = None
    actions: list[StrictInt | list[StrictInt | str]] | None = None
    prior: list[Any] | None = None
    reward: Any = None
    rules: list[Rule] = []  # noqa: RUF012  (pydantic copies it.)


def read_team(path: PathLike) -> TeamGame:
    """The game in the file. Its name defaults to the file's."""
    file = read_toml(path, TeamFile)
    try:
        return _game_of(file, file.name or Path(path).stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _game_of(file: TeamFile, name: str) -> TeamGame:
    if file.reward is None and not file.rules:
        raise InputError("give reward as a table, or [[rules]] that each have a reward.")
    prior, reward = _numbers("prior", file.prior), _numbers("reward", file.reward or 0)
    if not isinstance(reward, list) and (file.actions is None or (file.inputs is None and prior is None)):
        raise InputError("unless reward is a table, give inputs and actions, such as actions = [2, 2].")
    table = reward if isinstance(reward, list) else lambda *_: reward
    game = TeamGame(prior, table, inputs=file.inputs, actions=file.actions, name=name)
    names = {"inputs": game.input_names, "actions": [own[0] for own in game.action_names]}
    rewards = game.reward.copy()
    for index, rule in enumerate(file.rules):
        places = [_place(f"rules[{index}].{key}", getattr(rule, key), names[key]) for key in names]
        rewards[(*places[0], *places[1])] = quantity(f"rules[{index}].reward", rule.reward)
    return TeamGame(prior, rewards, inputs=names["inputs"], actions=names["actions"], name=name)


def _numbers(key: str, value: Any) -> Any:
    """Nested lists, with text such as "1/3" as its number."""
    if isinstance(value, list):
        return [_numbers(key, item) for item in value]
    return quantity(key, value) if isinstance(value, str) else value


def _place(key: str, pattern: list[int | str] | None, names: list[tuple[Any, ...]]) -> list[int | slice]:
    pattern = [ANY] * len(names) if pattern is None else pattern
    if len(pattern) != len(names):
        raise InputError(f"{key} needs an entry for each of the {len(names)} agents, not {pattern}.")
    for agent, (entry, own) in enumerate(zip(pattern, names, strict=True)):
        if entry != ANY and entry not in own:
            raise InputError(f'{key} has {entry!r}, but agent {agent} has only {list(own)}. "*" matches all.')
    return [
        slice(None) if entry == ANY else own.index(entry) for entry, own in zip(pattern, names, strict=True)
    ]
