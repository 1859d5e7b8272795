"""The protocol of Eisert, Wilkens and Lewenstein (Rajagopal, Eq. 148–157), for N players.

The final state is J†·(U_0 ⊗ U_1 ⊗ …)·J·|C…C⟩. J = cos(γ/2) + i·sin(γ/2)·G, where G = D⊗…⊗D for even N, and
−i times that for odd N, for which Eq. 152 is not unitary. J and J† have two terms each, so the state is a sum
of four product states, and a probability is a sum of 16 products over the players. Each factor is linear in
one player's moments. Mixtures therefore cost no more than pure strategies, and no 2^N × 2^N matrix is built.

A channel acts on each qubit alone, so it only sums each factor over its Kraus operators.
"""

import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats
from .payoffs import Game
from .referee import IDEAL, YY, Referee
from .strategies import Complexes, Profile, profile_moments

TERMS = 16
# About as many complex numbers as a processor's cache holds.
_CHUNK_ENTRIES = 2**16


def entangler_weights(gamma: ArrayLike, players: int, entangler: str = YY) -> Complexes:
    """Eq. 152: the weights of I and of D⊗…⊗D in J(γ), the paper's Γ, along a new first axis."""
    half = np.asarray(gamma, dtype=float) / 2
    # With `xx`, G = X⊗…⊗X and D = iX.
    phase = (1 if players % 2 else 1j) if entangler == YY else 1j * (-1j) ** players
    return np.stack([np.cos(half), phase * np.sin(half)]).astype(complex)


def final_state(gamma: float, coordinates: Floats) -> Complexes:
    """Eq. 153: ψ_f, of shape (outcomes,), from the strategies' coordinates, of shape (players, 4)."""
    factors = np.einsum("ka,aso->kos", coordinates, _amplitudes(IDEAL)[0])
    state: Complexes = _product(factors, _state_weights(gamma, len(coordinates), YY)).sum(axis=1)
    return state


def outcome_probabilities(gamma: ArrayLike, profile: Profile, referee: Referee = IDEAL) -> Floats:
    """|ψ_f|² of Eq. 153, of shape (…, outcomes), at one γ in radians or at each of several.

    >>> from classical.games import as_mixture
    >>> outcome_probabilities(np.pi / 2, [as_mixture("Q"), as_mixture("D")]).tolist()
    [0.0, 0.0, 1.0, 0.0]
    """
    return probabilities(gamma, profile_moments(profile), referee)


def probabilities(gamma: ArrayLike, moments: Floats, referee: Referee) -> Floats:
    """Shape (…, outcomes), from moments of shape (…, players, 4, 4). γ broadcasts over the first axes."""
    return _cleaned(_linear_probabilities(gamma, moments, referee))


def probabilities_at_points(gamma: ArrayLike, moments: Sequence[Floats], referee: Referee) -> Floats:
    """From each player's moments, of shape (points, 4, 4), or (1, 4, 4) if they are the same at all."""
    varying = [player for player, own in enumerate(moments) if len(own) > 1]
    if np.ndim(gamma) or len(varying) != 1:
        return probabilities(gamma, np.stack(np.broadcast_arrays(*moments), axis=1), referee)
    # Outcomes are linear in the one player's 16 moments, so 16 cases give every point.
    units = [np.eye(16).reshape(16, 4, 4) if len(own) > 1 else own for own in moments]
    slopes = _linear_probabilities(gamma, np.stack(np.broadcast_arrays(*units), axis=1), referee)
    return _cleaned(moments[varying[0]].reshape(-1, 16) @ slopes)


def _linear_probabilities(gamma: ArrayLike, moments: Floats, referee: Referee) -> Floats:
    half = moments.shape[-3] // 2

    def of_chunk(weights: Complexes, factors: Complexes) -> Floats:
        left = _product(factors[:half], weights).reshape(2**half, TERMS, -1)
        right = _product(factors[half + 1 :], factors[half]).reshape(-1, TERMS, left.shape[-1])
        summed = np.ascontiguousarray(left.transpose(2, 0, 1)) @ np.ascontiguousarray(right.T)
        return summed.real.reshape(len(summed), -1)

    return _in_chunks(of_chunk, gamma, moments, referee)


def _cleaned(shares: Floats) -> Floats:
    """Terms cancel only to rounding, and an impossible outcome must not be negative."""
    shares[shares < 1e-15] = 0
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def payoff_forms(game: Game, gamma: ArrayLike, moments: Floats) -> Floats:
    """For each player, the 4×4 matrix M for which a switch to coordinates q would earn qᵀMq."""
    players = game.players
    half = players // 2
    by_action = game.payoffs.T.reshape(players, *(2,) * players)
    tables = [np.moveaxis(by_action[k], k, -1).reshape(2**half, -1).T for k in range(players)]

    def of_chunk(weights: Complexes, factors: Complexes) -> Floats:
        forms = []
        for player, table in enumerate(tables):
            others = [factors[k] for k in range(players) if k != player]
            left = _product(others[:half], weights)
            # The payoffs are real, so a product of real matrices does it in half the work.
            summed = (table @ left.view(float)).view(complex)
            for factor in others[half:]:
                lower, upper = summed.reshape(2, -1, summed.shape[-1])
                summed = lower * factor[0] + upper * factor[1]
            forms.append((summed.reshape(2 * TERMS, -1).T @ _factors(game.referee)).real)
        return np.stack(forms, axis=1).reshape(-1, players, 4, 4)

    return _in_chunks(of_chunk, gamma, moments, game.referee)


def _amplitudes(referee: Referee) -> Complexes:
    """One qubit's part of the state. Shape (Kraus operators, coordinates, product states, actions)."""
    basis = referee.strategy_type.basis()
    moves = np.stack(list(basis.values())) @ referee.kraus_operators()[:, None]
    terms = basis["C"], basis["D"]
    return np.stack([(after @ moves @ before)[..., 0] for after in terms for before in terms], axis=2)


@functools.lru_cache(maxsize=64)
def _factors(referee: Referee) -> Complexes:
    """One player's factor of each term. Shape (actions × terms, entries of the moments)."""
    amplitudes = _amplitudes(referee)
    factors: Complexes = np.einsum("kaso,kbto->ostab", amplitudes, amplitudes.conj())
    return factors.reshape(2 * TERMS, 16)


def _state_weights(gamma: ArrayLike, players: int, entangler: str) -> Complexes:
    before = entangler_weights(gamma, players, entangler)
    after = entangler_weights(-np.asarray(gamma), players, entangler)
    return (after[:, None] * before).reshape(4, *before.shape[1:])


def _product(factors: Iterable[Complexes], start: Complexes) -> Complexes:
    """The Kronecker product along the first axis, taken separately for each entry of the last."""
    product = np.atleast_2d(start)
    for factor in factors:
        product = (product[:, None] * factor).reshape(-1, product.shape[-1])
    return product


def _in_chunks(
    work: Callable[[Complexes, Complexes], Floats], gamma: ArrayLike, moments: Floats, referee: Referee
) -> Floats:
    """Call `work` with each term's weight and each player's factors. Terms and cases share the last axis."""
    players = moments.shape[-3]
    shape = np.broadcast_shapes(np.shape(gamma), moments.shape[:-3])
    gammas = np.broadcast_to(gamma, shape).ravel()
    cases = np.broadcast_to(moments, (*shape, players, 4, 4)).reshape(-1, players, 16)
    size = max(1, _CHUNK_ENTRIES // (TERMS << (players // 2 + 1)))
    results = []
    for first in range(0, len(cases), size):
        weights = _state_weights(gammas[first : first + size], players, referee.entangler)
        factors = _factors(referee) @ np.ascontiguousarray(
            cases[first : first + size].transpose(1, 2, 0), complex
        )
        results.append(work((weights[:, None] * weights.conj()).ravel(), factors.reshape(players, 2, -1)))
    return np.concatenate(results).reshape(*shape, *results[0].shape[1:])
