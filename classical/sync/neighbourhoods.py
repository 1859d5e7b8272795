"""What each agent may know, from Abouheaf and Gueaieb's Eq. 4: its edges, B and costs, but never A."""

import numpy as np

from .learners.views import Views
from .matrices import starts
from .network import Network

MAX_SEPARATE_NEIGHBOURS = 8


def local_views(network: Network) -> Views:
    """Lay out every agent's view ē, and the matrix G by which its own input moves that view."""
    graph, agents = network.weights, np.arange(network.agents)
    degrees = np.diff(graph.indptr)
    own = graph.indptr[:-1]
    listeners = np.repeat(agents, degrees + 1)
    members = np.insert(graph.indices.astype(np.int64), own, agents)
    position = np.arange(len(members)) - starts(degrees + 1)[listeners]
    is_hub = degrees > MAX_SEPARATE_NEIGHBOURS
    is_pooled = is_hub[listeners] & (position > 0)
    shares = np.ones(len(members))
    shares[is_pooled] = np.insert(graph.data, own, 0)[is_pooled] / graph.sum(axis=1)[listeners[is_pooled]]
    first_member = np.flatnonzero(~is_pooled | (position == 1))
    # By Eq. 4, u_i moves ε_i by −(d_i + g_i) B_i, and the error of a neighbour that listens back by a_ji B_i.
    coupling = np.add.reduceat(-network.laplacian[members, listeners] * shares, first_member)
    influence = coupling[:, None, None] * network.B[listeners[first_member]]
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
