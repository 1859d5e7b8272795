"""The regulator of the linearisation."""

import numpy as np
import pytest

from classical.control import linear, lqr


def test_lqr_of_a_linear_problem_is_optimal():
    x = np.array([[0.5, -1.0]])
    problem = linear.vector_example()
    assert lqr(problem.as_problem([(-1, 1)] * 2))(x, 4.0) == pytest.approx(linear.riccati(problem)(x, 4.0))
