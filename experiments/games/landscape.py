"""Payoffs over a grid of strategies, measured in one job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats, whole_number
from classical.games import GameLike, Mixture, StrategyLike, as_angle, as_profile
from classical.games.strategies import angle_text, profile_text
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..commands.calls import recorded_as
from ..runs import Table
from . import wording
from .base import ChannelLike, GameResult, common_fields, label_angles, refereed_game
from .sampling import Player, Sampler, fixed_players, pure_players

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 301


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LandscapeResult(GameResult):
    """`payoffs` (exact), `sampled` and `margins` have the shape (rows, columns, players)."""

    others: Sequence[Mixture]
    """If there are any, rows are θ and columns φ. If not, they are each player's place on the path Q–C–D."""
    rows: Floats
    columns: Floats
    payoffs: Floats
    sampled: Floats
    margins: Floats

    @property
    def title(self) -> str:
        """The game, γ, and whose payoff is shown."""
        against = f" against {profile_text(self.others)}" if self.others else ""
        return (
            f"{self.game_text} at γ = {angle_text(self.settings['gamma'])}: "
            f"player {self.settings['player']}'s payoff{against}"
        )

    def data(self) -> dict[str, Any]:
        """The two axes and the three grids."""
        rows, columns = ("theta", "phi") if self.others else ("path_0", "path_1")
        grids = {"payoffs": self.payoffs, "sampled_payoffs": self.sampled, "margins": self.margins}
        return {rows: self.rows, columns: self.columns, **grids}

    def arrays(self) -> dict[str, Any]:
        """The payoff table, the axes and the grids."""
        return {**super().arrays(), **self.data()}

    @property
    def _error(self) -> float:
        return math.sqrt(np.mean((self.sampled - self.payoffs)[..., self.settings["player"]] ** 2))

    def _extremes(self) -> list[str]:
        """The player's highest and lowest exact payoff, each with its place."""
        kind, exact = self.game.referee.strategy_type, self.payoffs[..., self.settings["player"]]

        def at(flat_index: np.intp) -> str:
            row, column = np.unravel_index(flat_index, exact.shape)
            place = self.rows[row], self.columns[column]
            if self.others:
                where = str(kind(*place))
            else:
                where = profile_text([kind(*angles) for angles in path_angles(place)])
            return f"{exact[row, column]:.5g} at {where}"

        return [at(exact.argmax()), at(exact.argmin())]

    def tables(self) -> list[Table]:
        """The grid's size, its extremes and the sampling error."""
        highest, lowest = self._extremes()
        grid = f"{len(self.rows)} × {len(self.columns)}, with {self.settings['shots']:,} shots at each"
        facts = [
            ("Grid", grid),
            ("Highest exact payoff", highest),
            ("Lowest exact payoff", lowest),
            ("Sampled minus exact, root mean square", self._error),
            ("Seed", str(self.settings["seed"])),
            ("Picture", "in the report that --out DIR writes, or from .plot()"),
        ]
        return [Table(facts)]

    def question(self) -> str:
        """How the payoff depends on the moves."""
        moves = "both players' moves, as each goes from Q through C to D"
        if self.others:
            moves = f"that player's own move, while the rest keep to {profile_text(self.others)}"
        return f"How does player {self.settings['player']}'s payoff depend on {moves}?"

    def finding(self) -> str:
        """The extremes, and how near the samples are."""
        highest, lowest = self._extremes()
        return (
            f"On this grid of moves, the exact payoff{self._without_noise} ranges from {lowest} to "
            f"{highest}. " + wording.agreement(self._error, is_noisy=self.noisy)
        )

    def terms(self) -> dict[str, str]:
        """Those of every game, and the measure of error."""
        return super().terms() | wording.ERROR

    def caption(self) -> str:
        """How to read the two maps."""
        place = "one move U(θ, φ)" if self.others else "one pair of moves"
        return (
            f"Each place is {place}, and a brighter colour pays player {self.settings['player']} more. Look "
            "for the brightest region, and compare the sampled map with the exact one."
        )

    def plot(self) -> "Figure":
        """The player's exact and sampled payoffs, side by side."""
        player = self.settings["player"]
        grids = {"exact": self.payoffs[..., player], "sampled": self.sampled[..., player]}
        scale = {"vmin": np.min(list(grids.values())), "vmax": np.max(list(grids.values()))}
        with plotting.figure(1, 2, sharex=True, sharey=True) as (canvas, panels):
            for axes, (name, grid) in zip(panels, grids.items(), strict=True):
                mesh = axes.pcolormesh(self.rows, self.columns, grid.T, rasterized=True, **scale)
                axes.set(title=name, xlabel="θ" if self.others else "player 0")
            panels[0].set_ylabel("φ" if self.others else "player 1")
            if self.others:
                label_angles(panels[0].xaxis, math.pi)
                label_angles(panels[0].yaxis)
            else:
                for axis in (panels[0].xaxis, panels[0].yaxis):
                    axis.set_ticks([-1, 0, 1], ["Q", "C", "D"])
            canvas.colorbar(mesh, ax=panels, label=f"player {player}'s payoff")
        return canvas


def path_angles(places: Sequence[float] | Floats) -> Floats:
    """The path from Q at −1 through C at 0 to D at 1: U(0, −tπ/2), then U(tπ, 0)."""
    t = np.asarray(places)
    return np.stack([math.pi * np.maximum(t, 0), math.pi / 2 * np.maximum(-t, 0), np.zeros_like(t)], axis=-1)


@recorded_as("game", landscape=True)
@takes_backend
def payoff_landscape(
    game: GameLike,
    *,
    gamma: float | str,
    play: Sequence[StrategyLike] | None = None,
    player: int = 0,
    points: int = 41,
    players: int | None = None,
    channel: ChannelLike | None = None,
    entangler: str | None = None,
    shots: int = 1024,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    seed: int | None = None,
) -> LandscapeResult:
    """Vary `player` over θ and φ, against the other players' strategies in `play`.

    Without `play`, both players of a two-player game move along the path from Q through C to D.

    >>> payoff_landscape("prisoners-dilemma", gamma="pi/2", play=["Q"], points=5).payoffs.shape
    (5, 5, 2)
    """
    table, angle = refereed_game(game, players, channel, entangler), as_angle("gamma", gamma)
    player = whole_number("player", player, 0, table.players - 1)
    points = whole_number("points", points, 2, MAX_POINTS)
    if play is None and table.players == 2:
        others: Sequence[Mixture] = ()
        rows = columns = np.linspace(-1, 1, points)
        grid = pure_players(path_angles(_pairs(rows, columns)))
    else:
        others = as_profile(() if play is None else play, table, absent=1)
        rows, columns = np.linspace(0, math.pi, points), np.linspace(0, math.pi / 2, points)
        grid = fixed_players(others)
        angles = np.column_stack([_pairs(rows, columns), np.zeros(points**2)])  # θ, φ, and ψ = 0
        grid.insert(player, Player(angles[:, None]))
    sampler = Sampler(shots, backend, seed)
    rounds = sampler.play(table, angle, grid)
    played = [mixture.text for mixture in others]
    shape = (points, points, table.players)
    return LandscapeResult(
        **common_fields(table, sampler, gamma=angle, play=played, player=player, points=points),
        others=others,
        rows=rows,
        columns=columns,
        payoffs=rounds.payoffs.reshape(shape),
        sampled=rounds.sampled.reshape(shape),
        margins=rounds.margins.reshape(shape),
    )


def _pairs(rows: Floats, columns: Floats) -> Floats:
    return np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1).reshape(-1, 2)
