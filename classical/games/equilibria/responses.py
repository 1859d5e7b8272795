"""Exact best responses. A payoff is a quadratic form on the unit sphere, so its top eigenvector is best."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Floats, one_of
from ..ewl import payoff_forms
from ..payoffs import Game
from ..strategies import Profile, Strategy, profile_moments

EWL, SU2 = STRATEGY_SETS = ("ewl", "su2")
DIMENSIONS = {EWL: 3, SU2: 4}
"""How many coordinates each set uses. In Eq. 148's family, none of its three is negative."""
ROUNDING = 1e-14
"""The error of a normalised payoff."""


class Response(NamedTuple):
    """A player's best strategy against the others, what it earns, and how much more that is than now."""

    strategy: Strategy
    payoff: float
    regret: float


def best_responses(game: Game, gamma: float, profile: Profile, strategies: str = EWL) -> list[Response]:
    """Each player's best response within `ewl` or `su2`, to a pure or mixed profile."""
    one_of("strategies", strategies, STRATEGY_SETS)
    moments = profile_moments(profile)
    forms = payoff_forms(game.normalised(), gamma, moments)
    best, values = best_coordinates(forms, strategies)
    lowest, spread = game.payoffs.min(axis=0), np.ptp(game.payoffs, axis=0)
    gains = _gains(forms, values, moments) * spread
    return [
        Response(game.referee.strategy_type.from_coordinates(coordinates), float(payoff), float(gain))
        for coordinates, payoff, gain in zip(best, lowest + spread * values, gains, strict=True)
    ]


def regrets(game: Game, gamma: ArrayLike, moments: Floats, strategies: str) -> Floats:
    """The most that each player could gain, as a share of the spread of that player's payoffs."""
    forms = payoff_forms(game.normalised(), gamma, moments)
    return _gains(forms, best_coordinates(forms, strategies)[1], moments)


def best_coordinates(forms: Floats, strategies: str) -> tuple[Floats, Floats]:
    """The maximiser of each form within the set, and its value. In a tie, a named strategy wins."""
    diagonal = np.einsum("...ii->...i", forms)[..., : DIMENSIONS[strategies]]
    values = diagonal.max(axis=-1)
    best = np.eye(4)[(diagonal >= values[..., None] - ROUNDING).argmax(axis=-1)]
    candidates = _ewl_candidates(forms) if strategies == EWL else [_top_eigenvector(forms)]
    for candidate in candidates:
        earned = form_value(forms, candidate)
        is_better = earned > values + ROUNDING
        best, values = np.where(is_better[..., None], candidate, best), np.where(is_better, earned, values)
    return best, values


def form_value(forms: Floats, coordinates: Floats) -> Floats:
    """The payoff qᵀMq, for forms M of shape (…, 4, 4) and coordinates q of shape (…, 4)."""
    value: Floats = np.einsum("...i,...i", np.einsum("...ij,...j", forms, coordinates), coordinates)
    return value


def _gains(forms: Floats, best_values: Floats, moments: Floats) -> Floats:
    gains = best_values - np.einsum("...ij,...ij", forms, moments)
    return np.where(gains > ROUNDING, gains, 0.0)


def _top_eigenvector(forms: Floats) -> Floats:
    return np.linalg.eigh(forms).eigenvectors[..., -1]


def _ewl_candidates(forms: Floats) -> Iterator[Floats]:
    """The family is an octant of a sphere. A maximum inside an edge or the face is a top eigenvector there.

    Taking absolute values leaves such a maximum as it is, and makes any other vector a legal, worse strategy.
    """
    for first, second in ((0, 1), (0, 2), (1, 2)):
        gap = forms[..., first, first] - forms[..., second, second]
        angle = np.abs(np.arctan2(2 * forms[..., first, second], gap)) / 2
        edge = np.zeros(forms.shape[:-1])
        edge[..., first], edge[..., second] = np.cos(angle), np.sin(angle)
        yield edge
    face = np.zeros(forms.shape[:-1])
    face[..., :3] = np.abs(_top_eigenvector(forms[..., :3, :3]))
    yield face
