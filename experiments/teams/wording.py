"""What the report of `team` says: its question, its findings, its terms and its captions."""

import math

import numpy as np

from classical.statistics import Estimate
from classical.teams.evidence import SIGNIFICANCE
from classical.teams.game import TeamGame
from classical.teams.solution import Solution
from classical.wording import counted

from ..runs.content import cell_text

TERMS = {
    "Classical plan": (
        "A fixed action for each of an agent's inputs, agreed beforehand. Shared dice cannot beat the best "
        "one."
    ),
    "Quantum strategy": (
        "The agents share an entangled state. Each measures its own part, in a way that depends on its "
        "input, and acts on the outcome. No message passes."
    ),
    "Dimension": (
        "The size of each agent's part of that state: 1 is none, 2 is a qubit (quantum bit), and 4 is two "
        "qubits."
    ),
    "Proven upper bound": "No quantum strategy of any size has a higher mean reward.",
    "Bell test": "An experiment that proves entanglement, with agents too far apart to exchange a signal.",
    "p-value": (
        "At most this is the chance that a team without entanglement scores as well by luck. The smaller, "
        "the stronger the evidence. A figure such as 2e-05 means 2 × 10⁻⁵."
    ),
}
NPA = {"NPA level": "Which of Navascués, Pironio and Acín's ever tighter tests proved the bound."}
MITIGATED = {
    "Without readout errors": (
        "An estimate of the mean reward if every qubit had been read rightly. It is no evidence of an "
        "advantage."
    )
}
ADVANTAGE = {
    "Enough rounds": (
        "How many rounds make the evidence that strong, if their mean reward is the strategy's exact value. "
        "It is a cautious figure, so fewer may do. A lower mean takes more."
    ),
    "White noise": (
        "The share of the state that can be replaced by pure randomness before the advantage ends."
    ),
}
RULES = {
    "Apart": (
        "Here an input lists the targets that the agent can reach, and the team scores 1 if all pick "
        "different ones."
    ),
    "Rendezvous": (
        "Here an input is the agent's place on a graph, and the team scores 1 if all meet after one move."
    ),
    "Different targets": (
        "Here the team scores 1 for different targets, or for the same one if both inputs are 1."
    ),
    "CHSH mod 3": (
        "Here the team scores 1 if the sum of its actions equals the product of its inputs, modulo 3."
    ),
    "CHSH": "Here the team scores 1 for equal actions, or for different ones if both inputs are 1.",
    "Odd cycle": (
        "Here each agent gives its vertex of a ring one of two colours. The team scores 1 for the same "
        "colour "
        "on the same vertex, or for different colours on neighbours."
    ),
    "Magic square": (
        "Here one agent fills a row of a 3 × 3 square with an even number of ones, and the other a column "
        "with "
        "an odd number. They score 1 if they agree where the two cross."
    ),
    "GHZ": (
        "Here the team scores 1 if the sum of its actions and half the sum of its inputs are both even or "
        "both odd."
    ),
    "Fortnow": "Here the team scores 1 if exactly one agent has a 1 as its input, its action or both.",
}
"""The rule of each built-in game, by how its name begins."""
PROBLEM_CAPTION = (
    "Prior: the darker a cell, the more often that combination of inputs occurs. Reward: each combination "
    "has a block, with agent 0's actions as rows and the others' as columns. Look for the brightest cells, "
    "which pay most. An agent must choose without knowing the others' inputs. A blank block is a "
    "combination that never occurs."
)
CIRCUIT_CAPTION = (
    "Each line q is a qubit, read from left to right. Any gates before the grey barrier prepare the shared "
    "state. After it, no gate joins two agents: each turns only its own qubits, by angles that depend on its "
    "own input, and measures them to get its action."
)


def value_text(game: TeamGame, value: float, digits: int = 7) -> str:
    """With enough digits to tell values apart, though all rewards share a large offset."""
    extra = int(np.log10(max(1, abs(value) / (game.scale or np.inf))))
    return f"{value + 0.0:.{min(digits + extra, 16)}g}"


def sampled_text(game: TeamGame, sampled: Estimate) -> str:
    """The measured mean, with its margin if there were rounds enough for one."""
    mean = value_text(game, sampled.mean, 5)
    return f"{mean} ± {sampled.margin:.2g}" if math.isfinite(sampled.margin) else mean


def question(game: TeamGame, *, is_built_in: bool) -> str:
    """What a team game is, and the rule of a built-in one."""
    rule = next((rule for name, rule in RULES.items() if is_built_in and game.name.startswith(name)), "")
    return (
        f"Can entanglement, a link between quantum particles, help {game.agents} agents who cannot talk to "
        "each other? In each round, every agent sees only its own random input and chooses an action. The "
        f"team gets one reward, which depends on all inputs and actions. {rule}"
    ).strip()


def theory(game: TeamGame, solution: Solution) -> str:
    """The exact values, and what they prove."""
    quantum = value_text(game, solution.quantum)
    verdicts = {
        "optimal": f"With it they reach {quantum}, and no quantum strategy does better.",
        "improvable": f"With it they reach {quantum}, and a still better strategy is not ruled out.",
        "impossible": "It is proven that entanglement cannot raise that.",
        "not found": "The search found no quantum strategy that does better, but one is not ruled out.",
    }
    classical = value_text(game, solution.classical.value)
    return f"Without entanglement, the best mean reward is {classical}. {verdicts[solution.verdict]}"


def learning(game: TeamGame, classical: float, learned: float, learned_classical: float, rounds: int) -> str:
    """What agents reached who saw only their rewards."""
    beats = "beats" if learned - classical > game.rounding else "does not beat"
    return (
        f"The agents also learnt from rewards alone, for {rounds:,} rounds. With a shared state they reached "
        f"{value_text(game, learned)}, which {beats} the classical limit. Without one they reached "
        f"{value_text(game, learned_classical)}. The strategy learnt with the shared state was then played."
    )


def evidence(game: TeamGame, classical: float, sampled: Estimate, rounds: int, p_value: float) -> str:
    """Whether the measured rounds beat the classical limit."""
    if p_value <= SIGNIFICANCE:
        verdict = f"A classical team would hardly ever score so well (p = {p_value:.2g})."
    elif sampled.mean - classical > game.rounding:
        verdict = (
            f"That is above the classical limit, but luck is not ruled out: p = {p_value:.2g}, and firm "
            f"evidence needs {cell_text(SIGNIFICANCE)} or less."
        )
    else:
        verdict = "That does not beat the classical limit."
    return (
        f"In {counted(rounds, 'round')} of play, the mean reward was {sampled_text(game, sampled)}. {verdict}"
    )


def discrepancy(game: TeamGame, ideal: float, sampled: Estimate, *, is_noisy: bool) -> str:
    """Why the measured mean differs from `ideal`, the exact value of the strategy that was played."""
    difference = sampled.mean - ideal
    if abs(difference) <= game.rounding + 1e-9 * game.scale:
        return "The mean equals the played strategy's exact value."
    exact = f"the played strategy's exact value, {value_text(game, ideal)}"
    if difference < 0:
        is_noise = is_noisy and -difference > sampled.margin
        cause = "noise in the circuit" if is_noise else "sampling error" + " or noise" * is_noisy
        return f"The mean lies below {exact}, through {cause}."
    return (
        f"The mean lies above {exact}, through sampling error{' or noise' * is_noisy}. Exact values and "
        "limits hold for the long run, and a limited number of rounds can pass them by luck."
    )


def values_caption(*, has_learning: bool) -> str:
    """For the values on one axis, and any learning curves."""
    values = (
        "See where the blue point, the measured mean, lies against the dashed line, the classical limit. "
        "Further right is better. Any shaded band is what the best quantum strategy found gains."
    )
    curves = (
        " The curves show the exact value of each team's strategy as it learns. Only entangled learners can "
        "pass the grey dashed line."
    )
    return values + (curves if has_learning else "")


def strategies_caption(dimension: int) -> str:
    """For each agent's actions and, with a shared state, its measurements."""
    actions = (
        "Each row is one of the agent's inputs. The shade is how often it then takes each action, and the "
        "blue ring marks the action of the best classical plan."
    )
    if dimension == 1:
        return f"{actions} These agents share no quantum state."
    return (
        f"{actions} An advantage lies in how the agents' actions go together, so the shades alone may look "
        "like coin tosses. In each circle, a spoke is the direction in which the agent measures for one "
        "input, seen in the plane where its measurements differ most. Look at the angles between the spokes."
    )
