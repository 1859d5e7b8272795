"""The quantum value of two agents from above, by the NPA relaxation (Navascués, Pironio and Acín, 2008).

Every strategy, in any dimension, has a positive semidefinite matrix of moments ⟨u†v⟩ over some words u and v
in its projectors. SCS maximises the value over such matrices. Its dual solution is then checked here, so the
bound is a proof however far the solver got.
"""

import itertools
import math
from typing import Any, TypeAlias

import numpy as np
import scs
from scipy import sparse

from ..checks import Floats
from .game import TeamGame, interleaved

LEVELS = ("1", "1+AB")
MAX_WORDS = 170
MAX_ITERATIONS = 4000
MAX_WORK = 8e9
"""Iterations times words³, which is a few seconds. A limit on time would make results differ between runs."""
ACCURACY = 1e-8
ROUNDING = 1e-11
"""Far above the floating-point error of checking the certificate."""

Word: TypeAlias = tuple[tuple[int, int], ...]
"""A product of one agent's projectors, each as (input, action)."""


def levels_within_limit(game: TeamGame) -> tuple[str, ...]:
    """The levels that are small enough to solve, weakest first. None is, for more than two agents."""
    if game.agents > 2:
        return ()
    words = math.prod(1 + x * (a - 1) for x, a in zip(game.inputs, game.actions, strict=True))
    return LEVELS if words <= MAX_WORDS else LEVELS[:1]


def upper_bound(game: TeamGame, level: str = "1+AB") -> float:
    """A mean reward that no quantum strategy of two agents exceeds.

    >>> from classical.teams.examples import example
    >>> round(upper_bound(example("chsh")), 6)
    0.853553
    """
    if game.scale == 0:
        return game.ceiling
    # Each input's last projector is the identity less the others, so it needs no word.
    letters: list[list[Word]] = [
        [(), *(((x, a),) for x in range(inputs) for a in range(actions - 1))]
        for inputs, actions in zip(game.inputs, game.actions, strict=True)
    ]
    pairs = list(itertools.product(*letters))
    words = [pair for pair in pairs if level == "1+AB" or not all(pair)]
    matrix = _moment_matrix(words, pairs)
    probabilities = sparse.kron(*map(_expansion, game.inputs, game.actions), format="csr")
    probabilities.resize(probabilities.shape[0], matrix.shape[1])
    objective = probabilities.T @ interleaved(game.weights).ravel()
    # At level 1+AB, the matrix itself keeps probabilities from being negative.
    signs = probabilities[:0] if level == "1+AB" else probabilities
    rows = sparse.vstack([signs, matrix], format="csc")
    # The first moment is ⟨1⟩ = 1, and the others are the variables.
    solved = scs.solve(
        {"A": sparse.csc_matrix(-rows[:, 1:]), "b": rows[:, [0]].toarray().ravel(), "c": -objective[1:]},
        {"l": signs.shape[0], "s": [len(words)]},
        eps_abs=ACCURACY,
        eps_rel=ACCURACY,
        max_iters=int(min(MAX_ITERATIONS, MAX_WORK / len(words) ** 3)),
        verbose=False,
    )
    if solved["info"]["status_val"] == scs.SIGINT:  # SCS catches Ctrl-C itself.
        raise KeyboardInterrupt
    multipliers, packed = np.split(np.nan_to_num(solved["y"], posinf=0, neginf=0), [signs.shape[0]])
    # An input's projectors sum to at most the identity, which bounds the trace.
    trace = (1 + game.inputs[0]) * (1 + game.inputs[1])
    proven = _certified(objective + signs.T @ np.maximum(multipliers, 0), matrix, packed, trace)
    return min(game.offset + game.scale * proven + game.rounding, game.ceiling)


def _certified(objective: Floats, matrix: Any, packed: Floats, trace: float) -> float:
    """A bound on objective·m, over moments m whose matrix Γ is semidefinite with at most this trace.

    For any symmetric Z, objective·m = residual·m − tr(ZΓ), where residual = objective + matrixᵀ·Z. Moments
    are at most 1 in size, and tr(ZΓ) ≥ λ_min(Z)·tr Γ. Z is first moved so that the residual is all in ⟨1⟩.
    """
    excess = objective + matrix.T @ packed
    excess[0] = 0
    packed = packed - matrix @ (excess / matrix.power(2).sum(axis=0))
    residual = objective + matrix.T @ packed
    size = math.isqrt(2 * len(packed))
    dual = np.zeros((size, size))
    dual[np.triu_indices(size)] = packed
    dual[np.triu_indices(size, 1)] /= math.sqrt(2)
    lowest = np.linalg.eigvalsh(dual, UPLO="U")[0]
    slack = np.abs(residual[1:]).sum() + max(0, -lowest) * trace + ROUNDING * (1 + np.linalg.norm(packed))
    return float(residual[0] + slack)


def _moment_matrix(words: list[tuple[Word, ...]], first_moments: list[tuple[Word, ...]]) -> Any:
    """The sparse map from moments to SCS's form of their matrix: one triangle, times √2 off the diagonal."""
    moments = {moment: column for column, moment in enumerate(first_moments)}
    entries = []
    for row, (left, right) in enumerate(itertools.combinations_with_replacement(words, 2)):
        u, v = _product(left[0], right[0]), _product(left[1], right[1])
        if u is not None and v is not None:
            # A moment and its adjoint have the same real part.
            column = moments.setdefault(min((u, v), (u[::-1], v[::-1])), len(moments))
            entries.append((1.0 if left == right else math.sqrt(2), row, column))
    values, rows, columns = zip(*entries, strict=True)
    return sparse.csr_array((values, (rows, columns)), shape=(math.comb(len(words) + 1, 2), len(moments)))


def _product(left: Word, right: Word) -> Word | None:
    """Of words with at most one letter. Different projectors of one input give zero, which is None."""
    if left and right and left[0][0] == right[0][0]:
        return left if left == right else None
    return left + right


def _expansion(inputs: int, actions: int) -> Any:
    """Each of an agent's inputs·actions projectors, as a combination of its letters."""
    identity = np.tile(np.arange(actions) == actions - 1, inputs)
    own = np.vstack([np.eye(actions - 1), -np.ones((1, actions - 1))])
    return sparse.csr_array(np.column_stack([identity, np.kron(np.eye(inputs), own)]))
