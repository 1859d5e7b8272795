"""Strategies (Rajagopal, Eq. 148–150 and 156), extended to all of SU(2) and to mixtures.

U(θ, φ, ψ) = [[e^{iφ}·cos(θ/2), e^{iψ}·sin(θ/2)], [−e^{−iψ}·sin(θ/2), e^{−iφ}·cos(θ/2)]], and ψ = 0 gives
Eq. 148. A strategy's *coordinates* are its four real components along C = I, Q = iZ, D = iY and X = iX.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Floats
from ..errors import InputError

Complexes = NDArray[np.complex128]

BASIS: Complexes = np.array([[[1, 0], [0, 1]], [[1j, 0], [0, -1j]], [[0, 1], [-1, 0]], [[0, 1j], [1j, 0]]])
UNITARY_TOLERANCE = 1e-3
_NEGLIGIBLE = 1e-12


def coordinates_of(angles: ArrayLike) -> Floats:
    """The components along C, Q, D and X of U(θ, φ, ψ), from angles on the last axis."""
    theta, phi, psi = np.moveaxis(np.asarray(angles, dtype=float), -1, 0)
    stay, flip = np.cos(theta / 2), np.sin(theta / 2)
    return np.stack([stay * np.cos(phi), stay * np.sin(phi), flip * np.cos(psi), flip * np.sin(psi)], axis=-1)


def angles_of(coordinates: Floats) -> Floats:
    """(θ, φ, ψ) along the last axis, from coordinates. The inverse of `coordinates_of`."""
    c, q, d, x = np.moveaxis(coordinates, -1, 0)
    theta = 2 * np.arctan2(np.hypot(d, x), np.hypot(c, q))
    return np.stack([theta, np.arctan2(q, c), np.arctan2(x, d)], axis=-1)


def pure_moments(coordinates: Floats) -> Floats:
    """The outer product of coordinates with themselves. Outcomes are linear in it, so mixtures average it."""
    return coordinates[..., :, None] * coordinates[..., None, :]


class Strategy(NamedTuple):
    """U(θ, φ, ψ), in radians.

    >>> str(Strategy(math.pi)), str(Strategy(math.pi / 2, 0.4))
    ('D', 'U(π/2, 0.4)')
    """

    theta: float
    phi: float = 0.0
    psi: float = 0.0

    @classmethod
    def basis(cls) -> dict[str, Complexes]:
        """The named strategy along each coordinate, with its matrix."""
        return dict(zip("CQDX", BASIS, strict=True))

    @classmethod
    def named(cls) -> dict[str, "Strategy"]:
        """The strategies that have names."""
        return {name: cls.from_coordinates(row) for name, row in zip(cls.basis(), np.eye(4), strict=True)}

    @classmethod
    def from_coordinates(cls, coordinates: Floats) -> "Strategy":
        """From a unit vector of shape (4,)."""
        clean = np.where(np.abs(coordinates) < _NEGLIGIBLE, 0.0, coordinates)
        # U and −U are the same strategy. Take the one with ψ nearer 0, or else φ.
        leading = next(value for value in clean[[2, 3, 0, 1]] if value)
        return cls(*angles_of(clean * np.sign(leading) + 0.0).tolist())  # Adding 0 turns −0 into 0.

    @classmethod
    def from_matrix(cls, matrix: Complexes) -> "Strategy":
        """Any 2×2 unitary, to the digits that people type. Its global phase has no effect."""
        with np.errstate(all="ignore"):
            error = np.abs(matrix @ matrix.conj().T - np.eye(2)).max()
        if not error <= UNITARY_TOLERANCE:
            raise InputError(
                f"The strategy {np.real_if_close(matrix).tolist()} is not unitary: U·U† is off the "
                f"identity by {error:.3g}. Its rows must be orthogonal and of length 1."
            )
        special = matrix / np.sqrt(np.linalg.det(matrix))
        return cls.from_coordinates(
            np.array([np.vdot(axis, special).real / 2 for axis in cls.basis().values()])
        )

    @property
    def coordinates(self) -> Floats:
        """Its components along C, Q, D and X. Shape (4,)."""
        return coordinates_of(self)

    @property
    def matrix(self) -> Complexes:
        """The 2×2 unitary, which is Eq. 148 where ψ = 0."""
        return np.tensordot(self.coordinates, list(self.basis().values()), 1)

    @property
    def name(self) -> str | None:
        """C, Q, D or X if it is one of them, up to its sign."""
        along = np.abs(self.coordinates)
        return list(self.basis())[along.argmax()] if np.sort(along)[-2] < _NEGLIGIBLE else None

    @property
    def text(self) -> str:
        """The strategy in full precision, as `--play` takes it."""
        return self.name or ",".join(map(repr, self._needed_angles()))

    def __str__(self) -> str:
        return self.name or f"U({', '.join(map(angle_text, self._needed_angles()))})"

    def _needed_angles(self) -> list[float]:
        return [float(angle) for angle in (self if self.psi else self[:2])]


class XXStrategy(Strategy):
    """U(θ, φ, ψ) = [[e^{iφ}·cos(θ/2), i·e^{iψ}·sin(θ/2)], [i·e^{−iψ}·sin(θ/2), e^{−iφ}·cos(θ/2)]].

    These go with the entangler `xx`, as in Flitney and Abbott, J. Phys. A 38, 449 (2005).
    """

    __slots__ = ()

    @classmethod
    def basis(cls) -> dict[str, Complexes]:
        """D is iX here, and the strategy outside the two-parameter family is Y = −iY."""
        return {"C": BASIS[0], "Q": BASIS[1], "D": BASIS[3], "Y": -BASIS[2]}

    @classmethod
    def named(cls) -> dict[str, Strategy]:
        """X is still iX, and so another name for D."""
        return super().named() | {"X": cls(math.pi)}


class Mixture(NamedTuple):
    """A player's private random choice among strategies. A pure strategy is a mixture of one."""

    strategies: tuple[Strategy, ...]
    weights: tuple[float, ...] = (1.0,)

    @property
    def is_pure(self) -> bool:
        """Whether it has only one strategy."""
        return len(self.strategies) == 1

    @property
    def text(self) -> str:
        """The mixture in full precision, as `--play` takes it."""
        if self.is_pure:
            return self.strategies[0].text
        return "+".join(f"{part.text}:{weight!r}" for part, weight in zip(*self, strict=True))

    def __str__(self) -> str:
        if self.is_pure:
            return str(self.strategies[0])
        return " + ".join(f"{weight:.3g} {part}" for part, weight in zip(*self, strict=True))


Profile: TypeAlias = Sequence[Mixture]
"""One mixture for each player."""


def mixed_moments(angles: ArrayLike, weights: ArrayLike) -> Floats:
    """The weighted mean of `pure_moments`, for angles (…, strategies, 3) and weights (…, strategies)."""
    coordinates = coordinates_of(angles)
    moments: Floats = (coordinates.swapaxes(-1, -2) * np.asarray(weights)[..., None, :]) @ coordinates
    return moments


def profile_moments(profile: Profile) -> Floats:
    """Each player's moments. Shape (players, 4, 4)."""
    return np.stack([mixed_moments(*mixture) for mixture in profile])


def profile_text(profile: Sequence[Mixture | Strategy]) -> str:
    """A profile for people to read, such as "(Q, D)"."""
    return f"({', '.join(map(str, profile))})"


def angle_text(angle: float) -> str:
    """A simple fraction of π where the angle is one, or else four decimals."""
    share = Fraction(angle / math.pi).limit_denominator(24)
    if abs(share * math.pi - angle) > 1e-8:
        return f"{round(angle, 4) + 0.0:g}"  # Adding 0 turns −0 into 0.
    if share == 0:
        return "0"
    factor = {1: "", -1: "-"}.get(share.numerator, str(share.numerator))
    return f"{factor}π" + (f"/{share.denominator}" if share.denominator > 1 else "")
