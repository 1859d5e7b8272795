"""A game from a TOML file."""

from dataclasses import replace
from pathlib import Path

from pydantic import StrictFloat, StrictInt

from ..errors import InputError
from ..files import TomlModel, read_toml
from ..storage import PathLike
from .payoffs import Game


class GameFile(TomlModel):
    """The keys of a game's file."""

    name: str | None = None
    players: StrictInt | None = None
    payoffs: dict[str, list[StrictFloat]]


def read_game(path: PathLike) -> Game:
    """The game in the file. Its name defaults to the file's."""
    file = read_toml(path, GameFile)
    try:
        game = Game.from_outcomes(file.payoffs, file.name or Path(path).stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if file.players not in (None, game.players):
        raise InputError(
            f"{path} says players = {file.players}, but its outcomes have {game.players}. Correct it."
        )
    return replace(game, read=(f"{path}: {game.players} players, 2 moves each",))
