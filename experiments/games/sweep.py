"""Payoffs and equilibria as γ goes from 0 to π/2, measured in one job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from classical import plotting
from classical.checks import Floats, whole_number
from classical.games import Game, GameLike, Profile, StrategyLike, as_profile
from classical.games.equilibria.responses import DIMENSIONS
from classical.games.equilibria.thresholds import (
    MAX_ALL_NAMED_PLAYERS,
    MAX_GAMMA,
    Interval,
    Regime,
    equilibrium_intervals,
    named_regimes,
)
from classical.games.strategies import profile_text
from classical.wording import counted
from qcircuits.running import Backend

from ..backends import NoiseModelOption, takes_backend
from ..commands.calls import recorded_as
from ..runs import Table
from . import wording
from .base import (
    MAX_ROWS,
    SET_NAMES,
    ChannelLike,
    GameResult,
    common_fields,
    label_angles,
    numbers_text,
    refereed_game,
)
from .sampling import Sampler, fixed_players, pure_players

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 10_001
MAX_PLOTTED_PLAYERS = 6
MAX_NAMED_CURVES = 4


class Curve(NamedTuple):
    """One profile. `payoffs` (exact), `sampled` and `margins` have a row for each γ in `gammas`."""

    profile: Profile
    intervals: list[Interval]
    """Where the profile is an equilibrium."""
    gammas: Floats
    payoffs: Floats
    sampled: Floats
    margins: Floats


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GammaSweepResult(GameResult):
    """A curve for the played profile, or for each named profile that is ever an equilibrium."""

    curves: Sequence[Curve]

    @property
    def thresholds(self) -> list[float]:
        """Each γ inside the range at which a profile becomes an equilibrium, or stops being one."""
        ends = sorted(end for curve in self.curves for interval in curve.intervals for end in interval)
        gaps = np.diff([0, *ends])
        return [end for end, gap in zip(ends, gaps, strict=True) if gap > 1e-9 and end < MAX_GAMMA]

    @property
    def title(self) -> str:
        """The game and the set of strategies."""
        found = "equilibria" if self.settings["play"] else "named equilibria"
        return f"{self.game_text} as γ grows: {found} among {SET_NAMES[self.settings['strategies']]}"

    @property
    def tried(self) -> str:
        """Which profiles were tried. Others may be equilibria too."""
        if self.settings["play"]:
            return "the played profile only"
        names = list(self.game.referee.strategy_type.basis())[: DIMENSIONS[self.settings["strategies"]]]
        alike = ", with all playing alike" if self.game.players > MAX_ALL_NAMED_PLAYERS else ""
        return f"named strategies only ({', '.join(names)}){alike}. --equilibria searches for others at one γ"

    def data(self) -> dict[str, Any]:
        """The thresholds and every curve."""
        curves = [
            {
                "strategies": [mixture.text for mixture in curve.profile],
                "intervals": curve.intervals,
                "gammas": curve.gammas,
                "payoffs": curve.payoffs,
                "sampled_payoffs": curve.sampled,
                "margins": curve.margins,
            }
            for curve in self.curves
        ]
        return {"thresholds": self.thresholds, "tried": self.tried, "curves": curves}

    def tables(self) -> list[Table]:
        """Where each profile is an equilibrium, and the sampling error."""
        rows = [
            (
                profile_text(curve.profile),
                _intervals_text(curve.intervals),
                _intervals_text((np.sin(curve.intervals) ** 2).tolist()),
                f"{numbers_text(curve.payoffs[0])} → {numbers_text(curve.payoffs[-1])}",
            )
            for curve in self.curves[:MAX_ROWS]
        ]
        if not rows:
            return [Table([("Equilibria", "none among the named profiles"), ("Tried", self.tried)])]
        errors = self._errors()
        facts = [
            ("Tried", self.tried),
            ("Sampled", f"{len(errors):,} points, with {self.settings['shots']:,} shots at each"),
            ("Sampled minus exact, root mean square", math.sqrt(np.mean(errors**2))),
            ("Seed", str(self.settings["seed"])),
        ]
        caption = (
            f"{len(rows)} of {len(self.curves)}. --json lists all" if len(rows) < len(self.curves) else ""
        )
        header = ("Strategies", "An equilibrium for γ", "sin²γ", "Exact payoffs, first γ → last")
        return [Table(rows, header, caption), Table(facts)]

    def _errors(self) -> Floats:
        return np.concatenate([curve.sampled - curve.payoffs for curve in self.curves])

    def question(self) -> str:
        """Where profiles are stable."""
        who = profile_text(self.curves[0].profile) if self.settings["play"] else "a choice of named moves"
        return f"At which γ is {who} an equilibrium, so that nobody gains by switching alone?"

    def finding(self) -> str:
        """The first profiles' ranges of γ, and how near the samples are."""
        game = f"In the game{self._without_noise}"
        if not self.curves:
            return f"{game}, none of the profiles tried is an equilibrium at any γ. Others may be."
        ranges = [
            f"{profile_text(curve.profile)} is "
            + (
                f"one at γ = {_intervals_text(curve.intervals, 4, ' and ')}"
                if curve.intervals
                else "never one"
            )
            for curve in self.curves[:MAX_NAMED_CURVES]
        ]
        more = len(self.curves) - len(ranges)
        rest = f" The sweep found {counted(more, 'more such profile')}." if more else ""
        return (
            f"{game}, if players may switch among {SET_NAMES[self.settings['strategies']]}: "
            f"{'; '.join(ranges)}.{rest} "
            + wording.agreement(math.sqrt(np.mean(self._errors() ** 2)), is_noisy=self.noisy)
        )

    def terms(self) -> dict[str, str]:
        """Those of every game, the set of moves, and the table's columns."""
        name = self.settings["strategies"]
        terms = super().terms() | {name: wording.SETS[name]} | wording.EQUILIBRIUM
        scale = {
            "sin²γ": "The same range on a scale from 0 to 1, on which its ends are often simple fractions."
        }
        return terms | (scale | wording.ERROR if self.curves else {})

    def caption(self) -> str:
        """How to read the curves."""
        if self.settings["play"]:
            shaded = " In the shaded range, nobody gains by switching." if self.curves[0].intervals else ""
            return f"Follow each payoff from the ordinary game on the left to full entanglement.{shaded}"
        if not self.curves:
            return "The plot is empty, because none of the profiles tried is an equilibrium."
        return (
            "Each curve is drawn only where its profile is an equilibrium. Look at which pays most at each γ."
            + (" At a dotted line, an equilibrium appears or vanishes." if self.thresholds else "")
        )

    def plot(self) -> "Figure":
        """Each player's payoff in the played profile, or else player 0's in each equilibrium."""
        if self.settings["play"]:
            players = range(min(self.game.players, MAX_PLOTTED_PLAYERS))
            lines = [(f"player {player}", self.curves[0], player) for player in players]
        else:
            lines = [(profile_text(curve.profile), curve, 0) for curve in self.curves[:MAX_ROWS]]
        with plotting.figure() as (canvas, axes):
            for index, (label, curve, player) in enumerate(lines):
                colour = plotting.COLOURS[index % len(plotting.COLOURS)]
                exact, margins = curve.payoffs[:, player], np.nan_to_num(curve.margins[:, player], posinf=0)
                axes.plot(curve.gammas, exact, color=colour, lw=1.2, label=label)
                sampled = curve.sampled[:, player]
                axes.errorbar(curve.gammas, sampled, margins, fmt="o", ms=3, lw=1, color=colour)
            for threshold in self.thresholds:
                axes.axvline(threshold, color=plotting.GREY, ls=":", lw=1)
            if self.settings["play"]:
                for index, interval in enumerate(self.curves[0].intervals):
                    axes.axvspan(*interval, color="0.92", zorder=0, label=None if index else "an equilibrium")
            label_angles(axes.xaxis)
            ylabel = "payoff" if self.settings["play"] else "player 0's payoff in equilibrium"
            axes.set(xlabel="entanglement γ", ylabel=ylabel)
            axes.set_title("lines: exact · points: sampled, with 95% intervals")
            if lines:
                canvas.legend(loc="outside right center", fontsize=9)
        return canvas


def _intervals_text(intervals: Sequence[Sequence[float]], digits: int = 10, joint: str = "; ") -> str:
    parts = [
        f"{low:.{digits}g}" + ("" if low == high else f" to {high:.{digits}g}") for low, high in intervals
    ]
    return joint.join(parts) or "never"


@recorded_as("game", sweep=True)
@takes_backend
def sweep_gamma(
    game: GameLike,
    *,
    play: Sequence[StrategyLike] | None = None,
    strategies: str = "ewl",
    points: int = 41,
    players: int | None = None,
    channel: ChannelLike | None = None,
    entangler: str | None = None,
    shots: int = 1024,
    backend: Backend = "aer",
    noise_model: NoiseModelOption = None,
    seed: int | None = None,
) -> GammaSweepResult:
    """Follow the profile in `play` over all γ, or else each named profile while it is an equilibrium.

    >>> [round(math.sin(gamma) ** 2, 9) for gamma in sweep_gamma("prisoners-dilemma").thresholds]
    [0.2, 0.4]
    """
    table = refereed_game(game, players, channel, entangler)
    grid = np.linspace(0, MAX_GAMMA, whole_number("points", points, 2, MAX_POINTS))
    profile = None if play is None else as_profile(play, table)
    sampler = Sampler(shots, backend, seed)
    if profile is None:
        curves = _regime_curves(table, named_regimes(table, strategies), grid, sampler)
    else:
        intervals = equilibrium_intervals(table, profile, strategies)
        rounds = sampler.play(table, grid, fixed_players(profile))
        curves = [Curve(profile, intervals, grid, rounds.payoffs, rounds.sampled, rounds.margins)]
    played = None if profile is None else [mixture.text for mixture in profile]
    fields = common_fields(table, sampler, play=played, strategies=strategies, points=len(grid))
    return GammaSweepResult(**fields, curves=curves)


def _regime_curves(game: Game, regimes: list[Regime], grid: Floats, sampler: Sampler) -> list[Curve]:
    """Each profile at the ends of its intervals, and at the grid's points between them."""
    if not regimes:
        return []
    gammas = [
        np.unique(np.concatenate([grid.clip(*interval) for interval in regime.intervals]))
        for regime in regimes
    ]
    lengths = list(map(len, gammas))
    angles = np.array([[mixture.strategies[0] for mixture in regime.profile] for regime in regimes])
    rounds = sampler.play(game, np.concatenate(gammas), pure_players(angles.repeat(lengths, axis=0)))
    curves, start = [], 0
    for regime, own_gammas in zip(regimes, gammas, strict=True):
        rows = slice(start, start + len(own_gammas))
        estimates = rounds.sampled[rows], rounds.margins[rows]
        curves.append(Curve(*regime, own_gammas, rounds.payoffs[rows], *estimates))
        start = rows.stop
    return curves
