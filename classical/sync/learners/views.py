"""An agent's local error ē, critic and actor: Abouheaf and Gueaieb, Eq. 7, 8, 33 and 34.

The learners get these and a simulator, and so cannot read A.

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

DIVERGED = 1e50
SETTLED_CHANGE = 0.05
RECORDED_AGENTS = 12
"""The history keeps the critics of this many agents."""


class Views(NamedTuple):
    """Each `first_…` array marks where consecutive runs start.

    A *channel* is one error in an agent's view: a weighted sum of the tracking errors of its *members*.
    A *row* is one state of one channel.
    """

    first_channel: Ints
    """The index of each agent's first channel."""
    first_member: Ints
    """The index in `members` of each channel's first one."""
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
        """The number of agents."""
        return len(self.Q)

    @property
    def states(self) -> int:
        """The size of one agent's state."""
        return int(self.Q.shape[1])

    def rows(self, agent: int) -> slice:
        """The agent's rows of `influence` and of the weights."""
        return slice(self.first_channel[agent] * self.states, self.first_channel[agent + 1] * self.states)


class Weights(NamedTuple):
    """Every agent's weights, with a row for each row of its view."""

    critic: Floats
    """The columns of P that multiply the agent's own error, where V = ½ ēᵀPē. The rest of P is zero."""
    actor: Floats
    """Φᵀ, where u = Φ ē."""

    @classmethod
    def zeros(cls, views: Views) -> "Weights":
        """The zero value and the zero policy."""
        return cls(np.zeros((len(views.influence), views.states)), np.zeros_like(views.influence))

    def copy(self) -> "Weights":
        """Weights that can be updated in place without changing these."""
        return Weights(self.critic.copy(), self.actor.copy())

    def have_diverged(self) -> bool:
        """Whether any weight is huge or not a number."""
        return not np.abs(self.actor).max() + np.abs(self.critic).max() < DIVERGED

    def recorded(self, views: Views) -> Floats:
        """A copy of the first agents' critics."""
        return self.critic[: views.rows(min(views.agents, RECORDED_AGENTS) - 1).stop].copy()


class Training(NamedTuple):
    """What a learner hands back."""

    weights: Weights
    history: Floats
    """The recorded critics, at the start and after each iteration."""
    steps: int
    """Steps of the simulator, over all episodes."""
    converged: bool
    """Whether the weights had stopped moving. It does not imply that the policy is stable."""


def has_settled(history: list[Floats]) -> bool:
    """For a learner with no stopping rule: whether the critics' means over its last two quarters agree."""
    if len(history) < 4:
        return False
    earlier, later = (part.mean(axis=0) for part in np.array_split(np.array(history), 4)[2:])
    return bool(np.linalg.norm(later - earlier) <= SETTLED_CHANGE * np.linalg.norm(later))


class GainLayout:
    """Places the actors' weights in the sparse K of u = K ε, which stores every neighbour-only entry."""

    def __init__(self, views: Views) -> None:
        states, max_inputs = views.states, views.influence.shape[1]
        channels = np.repeat(np.arange(views.first_channel[-1]), np.diff(views.first_member))
        listeners = np.repeat(np.arange(views.agents), np.diff(views.first_channel))[channels]
        has_input = np.arange(max_inputs) < np.diff(views.first_input)[listeners, None, None]
        member, state, control = np.nonzero(np.broadcast_to(has_input, (len(channels), states, max_inputs)))
        rows = views.first_input[listeners[member]] + control
        columns = views.members[member] * states + state
        order = np.lexsort((columns, rows))
        self._sources = ((channels[member] * states + state) * max_inputs + control)[order]
        self._shares = views.shares[member[order]]
        self._pattern = (columns[order], starts(np.bincount(rows)))
        self._shape = (views.first_input[-1], views.agents * states)

    def gain(self, actor: Floats) -> Sparse:
        """K, as (all inputs, all states), from `Weights.actor`."""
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
                seen = view[channel * states + state]
                measured = errors[views.members[member] * states + state]
                for sample in range(len(seen)):
                    seen[sample] += share * measured[sample]
    return view


@kernel
def value_gradient(critic: Floats, points: Floats) -> Floats:
    """∇V = Pē for each column ē of `points`, where V is the reduced value (Eq. 8)."""
    rows, states = critic.shape
    gradients = np.zeros(points.shape)
    for row in range(rows):
        for state in range(states):
            for column in range(points.shape[1]):
                gradients[row, column] += critic[row, state] * points[state, column]
                if row >= states:
                    gradients[state, column] += critic[row, state] * points[row, column]
    return gradients
