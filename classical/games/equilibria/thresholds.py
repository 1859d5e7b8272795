"""The values of γ, from 0 to π/2, at which a profile is an equilibrium."""

import math
from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats, one_of
from ..ewl import probabilities
from ..payoffs import Game
from ..strategies import Mixture, Profile, profile_moments, pure_moments
from .responses import DIMENSIONS, EWL, STRATEGY_SETS, regrets
from .search import named_profiles

Interval = tuple[float, float]

MAX_GAMMA = math.pi / 2
MAX_ALL_NAMED_PLAYERS = 4
_BISECTIONS = 40
# A regret that grows as the square of the distance hides in rounding over about this width.
_MIN_WIDTH = 1e-5


class Regime(NamedTuple):
    """A profile, and the closed intervals of γ in which no player can gain by switching."""

    profile: Profile
    intervals: list[Interval]


def equilibrium_intervals(game: Game, profile: Profile, strategies: str = EWL) -> list[Interval]:
    """Where a pure or mixed profile is an equilibrium against switches within `ewl` or `su2`."""
    return _intervals(game, profile_moments(profile)[None], strategies)[0]


def named_regimes(game: Game, strategies: str = EWL) -> list[Regime]:
    """The profiles of named strategies that are equilibria for some γ, with equivalent ones listed once.

    Among more than four players, only the profiles in which all play alike are tried.
    """
    one_of("strategies", strategies, STRATEGY_SETS)
    if game.players <= MAX_ALL_NAMED_PLAYERS:
        profiles = named_profiles(game.players, strategies)
    else:
        profiles = np.repeat(np.eye(4)[: DIMENSIONS[strategies], None], game.players, axis=1)
    moments = pure_moments(profiles)
    # Named profiles that agree at one γ inside the range agree at all.
    shares = probabilities(MAX_GAMMA / 3, moments, game.referee).round(9)
    regimes: dict[bytes, Regime] = {}
    all_intervals = _intervals(game, moments, strategies)
    for coordinates, row, intervals in zip(profiles, shares, all_intervals, strict=True):
        if intervals:
            profile = [
                Mixture((game.referee.strategy_type.from_coordinates(player),)) for player in coordinates
            ]
            regimes.setdefault(row.tobytes() + np.round(intervals, 6).tobytes(), Regime(profile, intervals))
    ranges = [regime for regime in regimes.values() if not _is_repeat_at_zero(regime, list(regimes.values()))]
    return sorted(ranges, key=lambda regime: np.round(regime.intervals[0], 6).tolist())


def _is_repeat_at_zero(regime: Regime, regimes: list[Regime]) -> bool:
    """At γ = 0 phases do nothing, so a profile that holds only there may be another in disguise."""

    def flips(other: Regime) -> list[bool]:
        return [mixture.strategies[0].theta > 0 for mixture in other.profile]

    if regime.intervals != [(0, 0)]:
        return False
    alike = [other for other in regimes if other.intervals[0][0] == 0 and flips(other) == flips(regime)]
    return max(alike, key=lambda other: other.intervals[0][1]) is not regime


def _intervals(game: Game, moments: Floats, strategies: str) -> list[list[Interval]]:
    """Scan a grid for each profile, then bisect every change at once."""
    one_of("strategies", strategies, STRATEGY_SETS)

    def holds(gamma: Floats, cases: Floats) -> Bools:
        return np.asarray(regrets(game, gamma, cases, strategies).max(axis=-1) == 0)

    grid = np.linspace(0, MAX_GAMMA, 1025 if game.players == 2 else 129)
    on_grid = holds(grid, moments[:, None])
    # With False at both ends, changes come in pairs: into an interval, and out of it.
    rows, places = np.nonzero(np.diff(on_grid, prepend=False, append=False, axis=1))
    result: list[list[Interval]] = [[] for _ in moments]
    if not rows.size:
        return result
    below, above = grid[np.maximum(places - 1, 0)], grid[np.minimum(places, len(grid) - 1)]
    is_start = np.arange(len(rows)) % 2 == 0
    anchors = inside = np.where(is_start, above, below)
    outside = np.where(is_start, below, above)
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        is_inside = holds(middle, moments[rows])
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    for row, (low, high), anchor in zip(rows[::2], inside.reshape(-1, 2), anchors[::2], strict=True):
        if high - low < _MIN_WIDTH:
            low = high = anchor
        result[row].append((float(low), float(high)))
    return result
