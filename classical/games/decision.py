"""The quantum decision model (Rajagopal, Eq. 158–162), in which γ is one player's belief."""

import numpy as np
from numpy.typing import ArrayLike

from .strategies import Complexes


def decision_state(gamma: ArrayLike, theta: float) -> Complexes:
    """Eq. 160: J(γ)·(D ⊗ U(θ, 0))·|CC⟩, as amplitudes of CC, CD, DC and DD along the last axis.

    Player 0 means to defect, yet chooses C with probability sin²(γ/2), whatever θ is. The printed Eq. 160 has
    the signs of CD and DC reversed.
    """
    half = np.asarray(gamma, dtype=float) / 2
    i_sine, cosine = 1j * np.sin(half), np.cos(half)
    stay, flip = np.cos(theta / 2), np.sin(theta / 2)
    return np.stack([i_sine * flip, i_sine * stay, -cosine * stay, cosine * flip], axis=-1)
