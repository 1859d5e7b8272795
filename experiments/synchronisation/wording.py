"""What the report of `sync` says: its question, its finding, its terms and its captions."""

import math

from classical.sync import Network, Policy, References
from classical.wording import counted

from ..runs.content import cell_text
from .figures import MAX_DRAWN_AGENTS, PLOTTED_AGENTS

TERMS = {
    "Tracking error": "How far an agent is from those that it listens to, as a weighted sum of differences.",
    "Gains, policy": (
        "The numbers by which each agent turns its own and its neighbours' errors into its input."
    ),
    "Network": (
        "An edge lets one agent listen to another. A pinned agent listens to the leader itself. An agent's "
        "states are the numbers that describe it, such as a position and a speed."
    ),
    "Algorithms 1 and 2": (
        "The two learners of Abouheaf and Gueaieb's paper. Each improves in turn a critic, which estimates "
        "the cost to come, and the gains, or actor. The first fits by least squares, the second in small "
        "steps."
    ),
    "Textbook gain": "Each agent's best gain as if it were alone (LQR), times one factor tuned for the team.",
    "Certified": "Checked on the model of the network, without noise: errors die out from any start.",
    "Spectral radius": "The factor by which errors change per step in the long run. Below 1, they die out.",
    "Peak amplification": (
        "How many times over the agents' distances from the leader grew, from random starts."
    ),
    "Worst agent": "The one with the largest squared tracking errors in the plotted run.",
    "Converged": "Whether the learner's weights had stopped changing. The certificate does not depend on it.",
    "Team's cost": "Squared errors and inputs, weighted and summed over agents and time. Lower is better.",
    "Settling, Peak error": (
        "In one run, when errors came to stay within 2% of their start, and the largest tracking error."
    ),
}
REFINED = {"Refined centrally": "Improved further by one optimiser that knows a model of the whole network."}
REFERENCES = {
    "Team optimum": "The lowest cost that any gains reach. Over optimum is a cost divided by it.",
    "Feedback Nash": "Gains from which no agent can lower its own cost by changing alone.",
    "Best response saves": (
        "The largest share of its own cost that any one agent could save by changing alone."
    ),
}
AGENTS = (
    "Each agent's own expected cost under this policy, and the share of it that the agent could save by its "
    "best response: changing its own gains, with a view of every agent, while the others keep theirs."
)


def question(network: Network) -> str:
    """What synchronisation asks."""
    return (
        f"Can {counted(network.agents, 'agent')} learn to move in step with a leader, when each hears only "
        "its neighbours in a network? Each agent steers by a feedback rule, its gains. Good gains bring all "
        "agents to the leader's path at a low cost, which counts both their errors and their effort."
    )


def finding(policy: Policy, references: References | None) -> str:
    """The certificate, and the cost beside the alternatives."""
    costs = {name: each.cost for name, each in policy.performance.items()}
    if not policy.certified:
        hope = " The textbook gain is certified on this network." if math.isfinite(costs["textbook"]) else ""
        return (
            f"Not in this run. The gains are not certified: {policy.certificate.evidence}. So they are not "
            f"shown to bring the agents to the leader, and should not be used.{hope}"
        )
    sentences = ["The gains are certified: under them, every agent comes to follow the leader."]
    if policy.stage == "textbook":
        sentences.append("They are the textbook gain, on which learning did not improve.")
    elif policy.refined_from is not None:
        start = "the textbook gain" if policy.refined_from == "textbook" else "the learnt gains"
        sentences.append(f"They come from refining {start} centrally, with a model of the network.")
    if not policy.certificate.is_acceptable:
        sentences.append("But errors grow greatly before they die out.")
    cost = costs["policy"]
    sentences.append(
        f"The team's expected cost is {'' if policy.is_cost_exact else 'about '}{cell_text(cost)}."
    )
    others = {
        "the textbook gain": costs["textbook"],
        "doing nothing": costs["nothing"],
        "the team optimum, which sees every agent": references.team.cost
        if references and references.team
        else 0,
    }
    if known := [_beside(cost, other, name) for name, other in others.items() if 0 < other < math.inf]:
        *earlier, last = known
        sentences.append(f"That is {', '.join([*earlier, f'and {last}']) if earlier else last}.")
    if costs["nothing"] == math.inf:
        sentences.append("Doing nothing has no finite cost, because errors would not die out.")
    return " ".join(sentences)


def overview_caption(network: Network, policy: Policy) -> str:
    """For the graph, the critic, the errors and the states."""
    graph = (
        "The graph: an arrow points to the agent that listens."
        if network.agents <= MAX_DRAWN_AGENTS
        else "The graph is too large to draw, so the bars count the agents by their number of neighbours."
    )
    some = (
        f" The first {PLOTTED_AGENTS} agents and the worst are drawn."
        if network.agents > PLOTTED_AGENTS
        else ""
    )
    warning = "" if policy.certified else " This policy is not certified, so they may never do so."
    return (
        f"{graph} The critic's weights are one agent's estimate of its cost to come, before any refinement: "
        "flat lines mean that learning has settled. The last two panels show one run of the final policy "
        f"from random states, by the first number of each agent's state.{some} See whether the errors fall "
        f"to zero, and the states join the leader's dashed line.{warning}"
    )


def _beside(cost: float, other: float, name: str) -> str:
    change = cost / other - 1
    if abs(change) < 5e-4:
        return f"about the same as {name}"
    if change >= 1:
        return f"{cell_text(float(f'{cost / other:.3g}'))} times that of {name}"
    if change < -0.99:
        return f"under a hundredth of that of {name}"
    return f"{abs(change):.1%} {'more' if change > 0 else 'less'} than {name}"
