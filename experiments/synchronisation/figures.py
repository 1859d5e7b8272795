"""The graph, and the paper's Figures 1–3. Each function but `overview` draws on the axes that it is given."""

from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.sync import Network, Policy, Trajectory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWN_AGENTS = 100
MAX_LABELLED_AGENTS = 30
PLOTTED_AGENTS = 6
MAX_LINEAR_GROWTH = 1e4
MAX_DRAWN_VALUE = 1e30


def overview(network: Network, policy: Policy, trajectory: Trajectory) -> "Figure":
    """The four panels in one figure."""
    with plotting.figure(2, 2, size=(10, 7.4)) as (canvas, axes):
        if not policy.certified:
            canvas.suptitle("This policy is not certified", color=plotting.RED)
        draw_graph(axes[0, 0], network)
        draw_critic(axes[0, 1], network, policy)
        draw_errors(axes[1, 0], network, trajectory)
        draw_states(axes[1, 1], network, trajectory)
        canvas.legend(*axes[1, 1].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return canvas


def draw_graph(axes: Any, network: Network) -> None:
    """The agents and their edges, or where they are too many, how many neighbours they have."""
    if network.agents > MAX_DRAWN_AGENTS:
        degrees, counts = np.unique(np.diff(network.weights.indptr), return_counts=True)
        axes.vlines(degrees, 0.5, counts, linewidth=3)
        axes.set(
            title=f"The graph's {network.agents:,} agents", xlabel="neighbours", ylabel="agents", yscale="log"
        )
        if degrees.max() > 30:
            axes.set_xscale("symlog", linthresh=1, linscale=0.3)
            axes.set_xlim(-0.2, 1.5 * degrees.max())
        else:
            axes.set_xticks(range(0, degrees.max() + 2, 1 + degrees.max() // 10))
        return
    import networkx

    graph = networkx.from_scipy_sparse_array(network.weights.T, create_using=networkx.DiGraph)
    leader, is_labelled = network.agents, network.agents <= MAX_LABELLED_AGENTS
    graph.add_edges_from((leader, int(agent)) for agent in np.flatnonzero(network.pinning))
    places = networkx.kamada_kawai_layout(graph.to_undirected(), weight=None)
    colours = [*plotting.COLOURS[:PLOTTED_AGENTS], *["#c5ced9"] * network.agents][: network.agents]
    size = 380 if network.agents <= 12 else 200 if is_labelled else 40
    networkx.draw_networkx_nodes(graph, places, range(leader), size, colours, ax=axes, alpha=0.6)
    networkx.draw_networkx_nodes(graph, places, [leader], size, "black", "*", ax=axes)
    networkx.draw_networkx_edges(
        graph, places, ax=axes, node_size=size, edge_color=plotting.GREY, connectionstyle="arc3,rad=0.12"
    )
    if is_labelled:
        labels = {agent: _label(network, agent) for agent in range(leader)}
        networkx.draw_networkx_labels(graph, places, labels, font_size=9, ax=axes, clip_on=False)
    axes.set_title("The graph (★ is the leader)")
    axes.set_axis_off()


def draw_critic(axes: Any, network: Network, policy: Policy, agent: int = 0) -> None:
    """Figure 1: an agent's critic after each iteration."""
    history = policy.critic_history(agent)
    own, others = (part.reshape(len(history), -1) for part in np.split(history, [network.states], axis=2))
    for weights, colour, label in ((own, "black", "own error"), (others, "#9aa7b5", "neighbours' errors")):
        if weights.size:
            axes.plot(_drawable(weights), color=colour, linewidth=1.2)[0].set_label(label)
    verdict = "" if policy.converged else " (not converged)"
    axes.set(title=f"Critic's weights of agent {_label(network, agent)}{verdict}", xlabel="iteration")
    axes.xaxis.get_major_locator().set_params(integer=True)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.12 * (high - low))
    axes.legend(loc="upper center", ncols=2)


def draw_errors(axes: Any, network: Network, trajectory: Trajectory) -> None:
    """Figure 2: the tracking errors against time."""
    times = _draw_agents(axes, network, trajectory, trajectory.errors, trajectory.worst_errors)
    if network.agents > PLOTTED_AGENTS:
        bound = _drawable(trajectory.largest_error)
        band = axes.fill_between(times, -bound, bound, color="#e8ecf1", label="bound on all agents")
        axes.legend(handles=[band])
    axes.set(title="Tracking errors (first entry)")


def draw_states(axes: Any, network: Network, trajectory: Trajectory) -> None:
    """Figure 3: the agents' and the leader's states against time."""
    times = _draw_agents(axes, network, trajectory, trajectory.states, trajectory.worst_states)
    axes.plot(times, _drawable(trajectory.leader[:, 0]), color="black", linestyle="--", label="leader")
    axes.set(title="States (first entry)")


def _draw_agents(axes: Any, network: Network, trajectory: Trajectory, paths: Floats, worst: Floats) -> Floats:
    """Draw the first agents and the worst one, and return the samples' times."""
    times = trajectory.steps.astype(np.float64) * (network.sample_time or 1.0)
    axes.set_xlabel("step" if network.sample_time is None else "time")
    for agent, colour in zip(range(paths.shape[1]), plotting.COLOURS[:PLOTTED_AGENTS], strict=False):
        label = f"agent {_label(network, agent)}"
        axes.plot(times, _drawable(paths[:, agent, 0]), color=colour, linewidth=1.2, label=label)
    label = f"worst: agent {_label(network, trajectory.worst_agent)}"
    axes.plot(times, _drawable(worst[:, 0]), color="black", linewidth=1.8, linestyle=":", label=label)
    largest = np.abs(np.nan_to_num(_drawable(paths[:, :, 0]))).max()
    if largest >= MAX_LINEAR_GROWTH * max(np.abs(paths[0]).max(), 1):
        # The linear part grows with the decades drawn, so that the labels of ±1 and 0 stay apart.
        axes.set_yscale("symlog", linscale=np.log10(largest) / 5)
        axes.yaxis.get_major_locator().set_params(numticks=9)
    return times


def _label(network: Network, agent: int) -> str:
    name = str(network.names[agent])
    return plotting.literal(name if len(name) <= 14 else name[:13] + "…")


def _drawable(values: Floats) -> Floats:
    """Matplotlib cannot scale an axis to a run that has overflowed."""
    return np.where(np.abs(values) < MAX_DRAWN_VALUE, values, np.nan)
