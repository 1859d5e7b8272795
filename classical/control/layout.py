"""The shape of a critic, apart from what is learned."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..checks import Floats, Ints
from .arrays import Array
from .clock import Clock

TIME_INPUTS = 3


@dataclass(frozen=True, eq=False)
class Layout:
    """A critic's region, and how many features of each kind it has."""

    clock: Clock
    region: Floats
    """One (low, high) for each state, which z maps to (-1, 1)."""
    periods: Floats
    """The period of each state that is an angle, and 0 for the others."""
    pairs: Ints
    """The two entries of z in each monomial. Entry 0 is the constant 1."""
    ridges: int
    """Ridges along each axis."""
    knots: int
    hidden: tuple[int, ...]
    heads: int
    """How many of the first monomials the network multiplies."""

    @cached_property
    def angles(self) -> list[int]:
        """The states that are angles."""
        return [int(state) for state in np.flatnonzero(self.periods)]

    @property
    def owners(self) -> list[int]:
        """The state behind each entry of z after the constant."""
        return [*range(len(self.region)), *self.angles]

    @property
    def scales(self) -> Floats:
        """Half the region's width, and for an angle at most a radian."""
        radians = np.where(self.periods > 0, self.periods / (2 * np.pi), np.inf)
        return np.minimum(np.diff(self.region)[:, 0] / 2, radians)

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """The weight matrices: two for each hidden layer, then the heads, the monomials and the ridges."""
        widths = [1 + len(self.owners), *self.hidden]
        layers = [
            shape
            for fan_in, width in zip(widths, self.hidden, strict=False)
            for shape in ((fan_in, width), (TIME_INPUTS, width))
        ]
        linear = [(self.knots, len(self.pairs)), (self.knots, self.ridges * len(self.owners))]
        return [*layers, (widths[-1], self.heads), *linear]

    @property
    def parameters(self) -> int:
        """The number of weights."""
        return sum(math.prod(shape) for shape in self.shapes)

    def split(self, weights: Array) -> list[Array]:
        """Views of a vector of weights as the matrices of `shapes`."""
        ends = np.cumsum([0, *map(math.prod, self.shapes)])
        return [weights[ends[i] : ends[i + 1]].reshape(shape) for i, shape in enumerate(self.shapes)]


class Maps(NamedTuple):
    """A layout as constant matrices. Products with them are faster than indexing."""

    centre: Array
    scales: Array
    embedding: Array
    phase: Array
    amplitude: Array
    is_plain: Array
    shift: Array
    left: Array
    right: Array
    ridge: Array
    padding: Array


def constant_maps(layout: Layout) -> Maps:
    """The matrices that take states to z, and z to the monomials and ridges."""
    states, entries = len(layout.region), 1 + len(layout.owners)
    scales, identity = layout.scales, np.eye(entries)
    embedding = np.zeros((states, entries))
    embedding[:, 1 : 1 + states] = np.eye(states)
    phase, is_plain, amplitude, shift = identity[0].copy(), np.ones(entries), *np.zeros((2, entries))
    for cosine, state in enumerate(layout.angles, 1 + states):
        both, radians = [1 + state, cosine], 2 * np.pi * scales[state] / layout.periods[state]
        embedding[state, both], amplitude[both], is_plain[both] = radians, 1 / radians, 0
        phase[cosine], shift[cosine] = np.pi / 2, 1 - 1 / radians
    centres = np.tile(np.linspace(-1, 1, layout.ridges), entries - 1)
    ridge = (
        layout.ridges / 2.5 * (np.repeat(identity[:, 1:], layout.ridges, axis=1) - identity[:, :1] * centres)
    )
    left, right = (identity[:, entry] for entry in layout.pairs.T)
    padding = np.eye(layout.heads, len(layout.pairs))
    return Maps(
        layout.region.mean(1),
        scales,
        embedding,
        phase,
        amplitude,
        is_plain,
        shift,
        left,
        right,
        ridge,
        padding,
    )
