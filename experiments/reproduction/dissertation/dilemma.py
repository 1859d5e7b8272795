"""Rajagopal, §4.1 and Table 4.2: the quantum prisoner's dilemma, the decision model and the choice rule."""

import functools

import numpy as np

from ...games.decision import CHOOSES_C, decide
from ...games.play import PlayResult, play_game
from ...games.sweep import sweep_gamma
from ...target_choice.command import choose
from ..exhibit import Drawing, Exhibit, Setup
from ..findings import Finding, claim, curve, proportion, shown

GAME = "prisoners-dilemma"
PAYOFFS = {"CC": (3, 3), "CD": (0, 5), "DC": (5, 0), "DD": (1, 1)}
ROUNDING = 1e-9
ACCEPTANCE = ((0.5, 0.2, 0.3), (0.3, 0.6, 0.1), (0.2, 0.2, 0.6))
"""Table 4.2 holds for any probabilities. These make its rows all differ."""


def game(setup: Setup) -> Exhibit:
    """§4.1: Table 4.1's payoffs, the equilibria at γ = 0 and π/2 (Eq. 157), and Eq. 161."""
    shots = setup.size(16_384, 4096)

    @functools.cache
    def play(gamma: str, moves: str) -> PlayResult:
        seed = setup.seed_for("game", gamma, moves)
        return play_game(GAME, gamma=gamma, play=list(moves), shots=shots, backend=setup.backend, seed=seed)

    def regret(gamma: str, moves: str, published: str, **bound: float) -> Finding:
        quantity = f"γ = {gamma.replace('pi', 'π')}: gain by leaving ({', '.join(moves)})"
        return claim(quantity, published, play(gamma, moves).regret["ewl"], **bound)

    decision = decide(
        sweep=True, points=21, shots=shots, backend=setup.backend, seed=setup.seed_for("decision")
    )
    confessions = (decision.counts @ CHOOSES_C).astype(int)
    regimes = sweep_gamma(GAME, points=21, backend=setup.backend, seed=setup.seed_for("regimes"))
    in_su2, predicted = play("pi/2", "QQ").regret["su2"], np.sin(decision.gammas / 2) ** 2
    findings = [
        *(_payoffs(moves, play("0", moves), shots) for moves in PAYOFFS),
        regret("0", "DD", "an equilibrium", below=ROUNDING),
        regret("pi/2", "DD", "no equilibrium", above=ROUNDING),
        proportion("γ = π/2: Pr(CC) for (Q, Q), Eq. 157", 1, play("pi/2", "QQ").counts["CC"], shots),
        regret("pi/2", "QQ", "an equilibrium", below=ROUNDING),
        shown("The same with all of SU(2)", None, in_su2, "The claim holds for Eq. 148's strategies only."),
        curve("Decision model: Pr(C)", "sin²(γ/2), Eq. 161", confessions, shots, predicted),
        proportion("Decision model: Pr(C) at γ = π/2", 1, int(confessions[-1]), shots).because(
            "The text says that the player confesses, but its own Eq. 161 gives 1/2."
        ),
    ]
    method = "Outcomes and payoffs are sampled. Gains from leaving a profile are exact, and classical."
    payoffs = (
        "Each line is player 0's payoff in one equilibrium, over the entanglement at which it is one. See "
        "how the payoff changes from left to right. Dotted lines mark where the equilibria change, and "
        "points are sampled."
    )
    beliefs = (
        "The decision model's probability of C, as the belief γ grows. Compare the sampled points with "
        "the curve of Eq. 161, which ends at 1/2 where the text claims certainty."
    )
    drawings = [Drawing(regimes.plot, payoffs), Drawing(decision.plot, beliefs)]
    return Exhibit(method, findings, drawings, play("pi/2", "QQ").logical_circuit)


def _payoffs(moves: str, played: PlayResult, shots: int) -> Finding:
    published = PAYOFFS[moves]
    holds = all(
        abs(mean - value) <= margin for (mean, margin), value in zip(played.sampled, published, strict=True)
    )
    reason = f"{'Inside' if holds else 'Outside'} the intervals from {shots:,} shots."
    ours = ", ".join(map(str, played.sampled))
    quantity = f"γ = 0: payoffs of ({', '.join(moves)}), Table 4.1"
    return Finding(quantity, ", ".join(map(str, published)), ours, holds, reason)


def choice_table(setup: Setup) -> Exhibit:
    """Table 4.2: agent 2's and agent 3's probabilities for each target, given the earlier choices."""
    shots, seed = setup.size(65_536, 8192), setup.seed_for("choice")
    result = choose(ACCEPTANCE, circuit="swap", shots=shots, backend=setup.backend, seed=seed)
    counts = np.zeros((3, 3), int)
    for assignment, count in result.counts.items():
        counts[int(assignment[0]), int(assignment[2])] += count
    first, second, _ = ACCEPTANCE[1]
    corrected = ((0, second, 1 - second), (first, 0, 1 - first), (first, 1 - first, 0))

    def cell(taken: int, target: int, published: float) -> Finding:
        quantity = f"Agent 1 has μ{taken + 1}: Pr(agent 2 takes μ{target + 1})"
        return proportion(quantity, published, int(counts[taken, target]), int(counts[taken].sum()))

    findings = [cell(taken, target, corrected[taken][target]) for taken, target in np.ndindex(3, 3)]
    findings += [
        cell(2, target, corrected[1][target]).printed().because("The row for μ3 repeats the row for μ2.")
        for target in (1, 2)
    ]
    findings.append(proportion("Pr(agent 3 takes the target that is left)", 1, shots - result.invalid, shots))
    method = (
        f"Three agents choose by measuring one entangled state. Agent 2's probabilities are {first} for μ1 "
        f"and {second} for μ2. The rows count agents and targets from 1, and the plot from 0."
    )
    caption = (
        "An assignment lists each agent's target in turn. Compare each bar, its share of the shots, with "
        "its dot, the exact probability. In the grid, a darker cell means that the agent took that target "
        "more often."
    )
    return Exhibit(method, findings, [Drawing(result.plot, caption)], result.logical_circuit)
