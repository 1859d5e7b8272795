"""Linear-quadratic problems: the iterations of §3.4, and the Riccati solution. Neither needs torch."""

from .dissertation.iterations import Iterations, iterate, scalar_example, vector_example
from .reference.riccati import LinearProblem, Quadratic, riccati

__all__ = [
    "Iterations", "LinearProblem", "Quadratic", "iterate", "riccati", "scalar_example", "vector_example",
]  # fmt: skip
