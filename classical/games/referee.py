"""What the referee of an EWL game does around the players' moves: the entangler J, and a noisy channel.

The channels are those of Nielsen and Chuang, §8.3. The entangler `xx` is that of Benjamin and Hayden,
Phys. Rev. A 64, 030301 (2001).
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..checks import one_of, real_number
from ..errors import InputError, option
from .strategies import BASIS, Complexes, Strategy, XXStrategy

YY, XX = ENTANGLERS = ("yy", "xx")
DEPHASING, DEPOLARIZING, DAMPING = CHANNELS = ("dephasing", "depolarizing", "damping")


class Referee(NamedTuple):
    """The default is the dissertation's: Eq. 152's J, and no noise."""

    entangler: str = YY
    channel: tuple[tuple[str, float], ...] = ()
    """Each kind of noise with its probability, in the order in which they act on every qubit after J."""

    @property
    def strategy_type(self) -> type[Strategy]:
        """The strategies whose D commutes with this J, so that C and D play the classical game."""
        return XXStrategy if self.entangler == XX else Strategy

    @property
    def channel_text(self) -> str:
        """Such as "dephasing 0.1 and damping 0.2"."""
        return " and ".join(f"{kind} {probability:g}" for kind, probability in self.channel)

    def kraus_operators(self) -> Complexes:
        """The operators K of the whole channel ρ → Σ K·ρ·K† on one qubit. Shape (operators, 2, 2)."""
        operators = BASIS[:1]
        for kind, probability in self.channel:
            operators = (_kraus_operators(kind, probability)[:, None] @ operators).reshape(-1, 2, 2)
        return operators


IDEAL = Referee()


def checked_channel(channel: Mapping[str, float]) -> tuple[tuple[str, float], ...]:
    """From a mapping such as `{"dephasing": 0.1}`. Several kinds act in the order of `CHANNELS`."""
    if not isinstance(channel, Mapping):
        raise InputError(
            f"{option('channel')} must give a probability for each kind of noise, "
            f"such as {{'dephasing': 0.1}}, not {channel!r}."
        )
    for kind in channel:
        one_of(f"The kind of {option('channel')}", kind, CHANNELS)
    return tuple(
        (kind, real_number(f"The probability of {kind}", channel[kind], 0, 1))
        for kind in CHANNELS
        if kind in channel
    )


def _kraus_operators(kind: str, p: float) -> Complexes:
    if kind == DAMPING:
        return np.array([[[1, 0], [0, math.sqrt(1 - p)]], [[0, math.sqrt(p)], [0, 0]]], complex)
    # The probabilities of I, Z, Y and X. One of the four at random replaces the qubit by I/2.
    shares = [1 - p, p, 0, 0] if kind == DEPHASING else [1 - 3 * p / 4, p / 4, p / 4, p / 4]
    operators: Complexes = np.sqrt(shares)[:, None, None] * BASIS
    return operators
