"""The regulator of the linearisation."""

import dataclasses

import numpy as np
import pytest

from classical.control import examples, linear, lqr
from classical.errors import InputError


def test_lqr_of_a_linear_problem_is_optimal():
    x = np.array([[0.5, -1.0]])
    problem = linear.vector_example()
    assert lqr(problem.as_problem([(-1, 1)] * 2))(x, 4.0) == pytest.approx(linear.riccati(problem)(x, 4.0))


def test_a_rest_point_where_the_problem_is_undefined_is_named():
    problem = dataclasses.replace(examples.scalar(), drift=lambda x, t: -x.log(), box=[(0.5, 2)])
    with pytest.raises(InputError, match=r"drift returned \[inf\] at x = \[0"):
        lqr(problem)
