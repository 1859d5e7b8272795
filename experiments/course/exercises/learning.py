"""Lesson 4: learning with a circuit."""

from classical.grover import paper_phases

from ..mistakes import HALF_ANGLE, REVERSED, WRONG_SIGN, Formula
from ..programs import Complexes
from ..questions import Numbers, Question, State
from ..variants import PortableRandom
from .matrices import amplified, biased_qubit, uniform


def discounted_return(rng: PortableRandom) -> Question:
    """4a: the return of a path whose steps pay −1, and whose last step pays 100."""
    steps, gamma = rng.integer(5, 30), rng.decimal(0.85, 0.99)

    def value(last: int) -> float:
        return 100 * gamma**last - (1 - gamma**last) / (1 - gamma)

    return Numbers(
        {"steps": steps, "gamma": gamma},
        value(steps - 1),
        [
            ("One step too many: the last of the steps pays 100, in place of −1.", value(steps)),
            ("The first reward is not discounted: the powers of γ start at 0.", gamma * value(steps - 1)),
            ("The discount is missing.", 101 - steps),
        ],
    )


def q_update(rng: PortableRandom) -> Question:
    """4b: one update of Q-learning."""
    old, following = rng.decimal(5, 40, 1), rng.decimals(4, 10, 90, 1)
    alpha, gamma = rng.decimal(0.1, 0.6), rng.decimal(0.8, 0.97)

    def towards(target: float) -> float:
        return old + alpha * (target - old)

    target = -1 + gamma * max(following)
    with_mean = towards(-1 + gamma * sum(following) / 4)
    return Numbers(
        {"q": old, "reward": -1, "next_q": following, "alpha": alpha, "gamma": gamma},
        towards(target),
        [
            ("That is the target. Move only the share α of the way there.", target),
            ("The discount γ is missing from the target.", towards(-1 + max(following))),
            ("Q-learning takes the best next value, not their mean.", with_mean),
            ("Move by α times the difference between the target and q.", old + alpha * target),
        ],
    )


def selector(rng: PortableRandom) -> Question:
    """4c: the selector of four actions, with the phases of Rajagopal's Eq. 46."""
    values, goodness = [value / 10 for value in rng.sample(4, range(100, 900))], rng.decimal(0.45, 0.95, 3)
    best, (phi1, phi2) = values.index(max(values)), paper_phases(goodness)
    right = amplified(uniform(2), [best], phi1, phi2)
    worst_marked = amplified(uniform(2), [values.index(min(values))], phi1, phi2)
    return State(
        {"q": values, "goodness": goodness},
        right,
        [
            ("The phases are swapped: φ1 is the oracle's.", amplified(uniform(2), [best], phi2, phi1)),
            ("You marked the worst action, not the best.", worst_marked),
        ],
        formula=Formula(lambda *phases: amplified(uniform(2), [best], *phases), angles=[phi1, phi2]),
        separated=[REVERSED, WRONG_SIGN],
    )


def flag_selector(rng: PortableRandom) -> Question:
    """4d: the same iteration on one qubit, which says whether the action is marked."""
    actions, (phi1, phi2) = rng.integer(5, 40), rng.decimals(2, 0.8, 2.8)
    marked = rng.integer(1, actions // 3)

    def state(share: float, first: float, second: float) -> Complexes:
        return amplified(biased_qubit(share), [1], first, second)

    return State(
        {"m": actions, "k": marked, "phi1": phi1, "phi2": phi2},
        state(marked / actions, phi1, phi2),
        [
            (
                "A wrong sign of phase in the diffusion: φ2 belongs on |0⟩, and P(φ2) puts it on |1⟩.",
                state(marked / actions, phi1, -phi2),
            )
        ],
        formula=Formula(state, [marked / actions], [phi1, phi2], by_rotation=True),
        separated=[HALF_ANGLE],
    )


def same_as_epsilon(rng: PortableRandom) -> Question:
    """4e: the ε with which ε-greedy takes the best action equally often."""
    actions, best = rng.integer(3, 9), rng.decimal(0.55, 0.95, 3)
    return Numbers(
        {"m": actions, "P": best},
        (1 - best) * actions / (actions - 1),
        [
            ("A random move can land on the best action too, so ε is more than 1 − P.", 1 - best),
            ("That is the probability of each other action, which is ε/m.", (1 - best) / (actions - 1)),
        ],
    )


EXERCISES = (discounted_return, q_update, selector, flag_selector, same_as_epsilon)
