"""All that an agent knows and sees. The learners get this and a simulator, and so cannot read A.

An agent's view ē stacks *channels*: its own error, then each neighbour's. A hub has one channel for all its
neighbours, their weighted mean error, so that no agent's work grows faster than its number of edges.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...checks import Floats, Ints
from ...compiled import kernel
from ..graphs import Sparse
from ..matrices import starts

WATCHED_AGENTS = 12


class Views(NamedTuple):
    """Each `first_…` array marks where consecutive runs start. A *row* is one state of one channel."""

    first_channel: Ints
    """Of each agent."""
    first_member: Ints
    """Of each channel."""
    members: Ints
    """The agents heard: for each agent, itself and then its neighbours."""
    shares: Floats
    """Each member's weight in its channel."""
    first_input: Ints
    influence: Floats
    """G, as (rows, inputs): how an agent's own input moves its view."""
    Q: Floats
    R: Floats
    """What the listener pays for each member's input."""

    @property
    def agents(self) -> int:
        return len(self.Q)

    @property
    def states(self) -> int:
        return int(self.Q.shape[1])

    def rows(self, agent: int) -> slice:
        return slice(self.first_channel[agent] * self.states, self.first_channel[agent + 1] * self.states)


class Weights(NamedTuple):
    """Every agent's weights, with a row for each row of its view."""

    critic: Floats
    """The columns of P that multiply the agent's own error, where V = ½ ēᵀPē. The rest of P is zero."""
    actor: Floats
    """Φᵀ, where u = Φ ē."""

    @classmethod
    def zeros(cls, views: Views) -> "Weights":
        return cls(np.zeros((len(views.influence), views.states)), np.zeros_like(views.influence))

    def watched(self, views: Views) -> Floats:
        """A copy of the first agents' critics."""
        return self.critic[: views.rows(min(views.agents, WATCHED_AGENTS) - 1).stop].copy()


class Training(NamedTuple):
    """What a learner hands back."""

    weights: Weights
    history: Floats
    """The watched critics, at the start and after each iteration."""
    steps: int
    """Steps of the simulator, over all episodes."""


class GainLayout:
    """Places the actors' weights in the sparse K of u = K ε, which stores every neighbour-only entry."""

    def __init__(self, views: Views) -> None:
        states, most_inputs = views.states, views.influence.shape[1]
        channels = np.repeat(np.arange(views.first_channel[-1]), np.diff(views.first_member))
        listeners = np.repeat(np.arange(views.agents), np.diff(views.first_channel))[channels]
        has_input = np.arange(most_inputs) < np.diff(views.first_input)[listeners, None, None]
        member, state, control = np.nonzero(np.broadcast_to(has_input, (len(channels), states, most_inputs)))
        rows = views.first_input[listeners[member]] + control
        columns = views.members[member] * states + state
        order = np.lexsort((columns, rows))
        self._sources = ((channels[member] * states + state) * most_inputs + control)[order]
        self._shares = views.shares[member[order]]
        self._pattern = (columns[order], starts(np.bincount(rows)))
        self._shape = (views.first_input[-1], views.agents * states)

    def gain(self, actor: Floats) -> Sparse:
        return sparse.csr_array((actor.ravel()[self._sources] * self._shares, *self._pattern), self._shape)


@kernel
def observe(views: Views, agent: int, errors: Floats) -> Floats:
    """An agent's view of all the stacked errors, with a column for each sample. It reads no other errors."""
    states, first = views.Q.shape[1], views.first_channel[agent]
    channels = views.first_channel[agent + 1] - first
    view = np.zeros((channels * states, errors.shape[1]))
    for channel in range(channels):
        for member in range(views.first_member[first + channel], views.first_member[first + channel + 1]):
            share = views.shares[member]
            for state in range(states):
                seen, measured = (
                    view[channel * states + state],
                    errors[views.members[member] * states + state],
                )
                for sample in range(len(seen)):
                    seen[sample] += share * measured[sample]
    return view


@kernel
def value_slope(critic: Floats, points: Floats) -> Floats:
    """P times each column of `points`, which is the gradient of the reduced value there."""
    rows, states = critic.shape
    slopes = np.zeros(points.shape)
    for row in range(rows):
        for state in range(states):
            for column in range(points.shape[1]):
                slopes[row, column] += critic[row, state] * points[state, column]
                if row >= states:
                    slopes[state, column] += critic[row, state] * points[row, column]
    return slopes
