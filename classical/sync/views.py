"""All that an agent knows and sees. The learners get this and a simulator, and so cannot read A.

An agent's view ē stacks *channels*: its own error, then each neighbour's. A hub has one channel for all its
neighbours, their weighted mean error, so that no agent's work grows faster than its number of edges.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from ..checks import Floats, Ints
from ..compiled import kernel
from .graphs import Sparse
from .matrices import starts

if TYPE_CHECKING:
    from .network import Network

MOST_SEPARATE_NEIGHBOURS = 8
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


def local_views(network: "Network") -> Views:
    graph, agents = network.weights, np.arange(network.agents)
    degrees = np.diff(graph.indptr)
    own = graph.indptr[:-1]
    listeners = np.repeat(agents, degrees + 1)
    members = np.insert(graph.indices.astype(np.int64), own, agents)
    position = np.arange(len(members)) - starts(degrees + 1)[listeners]
    is_hub = degrees > MOST_SEPARATE_NEIGHBOURS
    is_pooled = is_hub[listeners] & (position > 0)
    shares = np.ones(len(members))
    shares[is_pooled] = np.insert(graph.data, own, 0)[is_pooled] / graph.sum(axis=1)[listeners[is_pooled]]
    first_member = np.flatnonzero(~is_pooled | (position == 1))
    # By Eq. 4, u_i moves ε_i by −(d_i + g_i) B_i, and the error of a neighbour that listens back by a_ji B_i.
    reach = np.add.reduceat(-network.laplacian[members, listeners] * shares, first_member)
    influence = reach[:, None, None] * network.B[listeners[first_member]]
    return Views(
        first_channel=starts(np.where(is_hub, 2, degrees + 1)),
        first_member=np.append(first_member, len(members)),
        members=members,
        shares=shares,
        first_input=network.first_input,
        influence=influence.reshape(-1, network.B.shape[2]),
        Q=network.Q,
        R=np.insert(network.R_neighbours, own, network.R, axis=0),
    )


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
