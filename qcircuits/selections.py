"""The Grover circuit behind each key of a learner's pool."""

import functools

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Ints, one_of
from classical.learning.selection import Selections
from classical.pool import Outcomes

from .grover import FORMS, NO_ACTION, decode_actions, grover_circuit, phase_values
from .running import Request


class SelectionCircuits(Selections):
    """One shot is one decision. Keys that differ only in their phases share a circuit."""

    def __init__(self, actions: int, form: str) -> None:
        super().__init__(actions)
        self._form = one_of("circuit", form, FORMS)
        self._template = functools.cache(
            lambda choice, iterations: grover_circuit(
                choice.actions, choice.marked, iterations=iterations, form=form
            )
        )

    def circuit(self, key: int) -> QuantumCircuit:
        """The key's circuit, with its phases unbound."""
        choice, schedule = self.describe(key)
        return self._template(choice, schedule.iterations)

    def request(self, key: int, draws: int) -> Request:
        """A request for `draws` shots of that circuit, with its phases."""
        return Request(self.circuit(key), draws, phase_values(self.describe(key)[1]))

    def decode(self, key: int, codes: Ints) -> Outcomes:
        """The rank that each shot chose. Shots that noise has made invalid are dropped."""
        ranks = decode_actions(codes.ravel(), self.describe(key)[0], self._form)
        return ranks.compress(ranks != NO_ACTION).astype(np.int16)
