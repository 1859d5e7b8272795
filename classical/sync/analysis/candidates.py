"""Our comparison of gains: each is certified and costed in the same way, beside the textbook gain."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..graphs import Sparse
from ..model import Model
from .certificate import Certificate, certify
from .costs import team_cost
from .textbook import textbook_gain


class Candidate(NamedTuple):
    """A gain, its certificate on the model, and the team's cost."""

    gain: Sparse
    certificate: Certificate
    cost: float
    """Infinite if the errors explode. If they decay too slowly to be certified, it is the cost so far."""

    @property
    def rank(self) -> tuple[bool, float]:
        """Lower is better: certified first, and then cheap."""
        return not self.certificate.stable, self.cost


def assess(model: Model, gain: Sparse, certificate: Certificate, seed: int) -> Candidate:
    """Add the cost to a checked gain."""
    is_bounded = certificate.peak_amplification < math.inf
    return Candidate(gain, certificate, team_cost(model, gain, seed) if is_bounded else math.inf)


class Baseline:
    """The textbook gain of a model, which is searched for when it is first needed."""

    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._seed = model, seed

    @cached_property
    def textbook(self) -> Candidate | None:
        """None if no multiple of the agents' regulators has a finite cost."""
        generator = np.random.default_rng([self._seed, 1])
        gain = textbook_gain(self._model, generator)
        if gain is None:
            return None
        return assess(self._model, gain, certify(self._model, gain, generator), self._seed)
