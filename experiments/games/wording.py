"""What the reports of the EWL protocol say in words: the rules, and the terms that they share."""

import math

from classical.games import Game

MEANINGS = {
    "γ": "How strongly the referee entangles the qubits, as an angle: 0 is the ordinary game, and π/2 "
    "(1.571) the most entangled.",
    "C, D": "The two ordinary moves, and the two answers that a qubit can give. In the prisoner's dilemma "
    "they are to cooperate and to defect. An outcome such as CD lists player 0 first, and so does a list of "
    "moves or payoffs.",
    "Q, X": "Quantum moves. Without entanglement Q acts as C does, and X as D does. With it, they can change "
    "the other players' answers too.",
    "U(θ, φ)": "A move between the named ones. θ turns from C (0) to D (π), and the phase φ from C (0) to Q "
    "(π/2). A third angle, if there is one, is a second phase.",
    "Exact, sampled": "Calculated from the formula, or estimated from shots, which are single plays of the "
    "game. ± is a 95% interval, so about one in twenty misses by chance.",
}
SETS = {
    "ewl": "The moves with two angles, U(θ, φ), to which Eisert, Wilkens and Lewenstein limited the "
    "players. They include C, D and Q, but not X.",
    "su2": "Every move that can be made on one qubit, which takes three angles. This set is called SU(2).",
}
EQUILIBRIUM = {
    "Equilibrium": "A profile, which is one strategy for each player, in which nobody gains by switching "
    "alone. A pure strategy is one move. A mixture draws its move at random, with the chances shown."
}
REGRET = {"Regret": "The most that one player could gain by switching alone. It is 0 at an equilibrium."}
MEASURED_REGRET = {
    "Measured regret": "What the most promising switch gained when it was played on the backend, noise "
    "included."
}
ERROR = {"Root mean square": "The typical distance between a sampled payoff and the exact one."}
CIRCUIT = (
    "Read from left to right, with a wire for each player's qubit. The referee entangles the qubits, each "
    "player's gate makes a move, and the referee undoes the entangling and measures: 0 is C, and 1 is D."
)
CHANNEL = " The further wires and gates make the channel's noise."


def rules(game: Game) -> str:
    """How the game is played on qubits."""
    return (
        f"In this game, each of {game.players} players ends up with the answer C or D, and is paid by the "
        "combination. In its quantum form, each player makes a move on one qubit. A referee entangles the "
        "qubits beforehand, with the strength γ, and then measures them to get the answers."
    )


def agreement(error: float, *, is_noisy: bool) -> str:
    """How far the sampled payoffs lie from the exact ones, given the root mean square of the difference."""
    cause = "the backend's noise and sampling error" if is_noisy else "sampling error"
    if math.isclose(error, 0, abs_tol=1e-9):
        return "The sampled payoffs equal the exact ones."
    return f"The sampled payoffs differ from the exact ones by typically {error:.2g}, through {cause}."
