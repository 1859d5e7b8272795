"""Eq. 171."""

import math

import numpy as np
import pytest

from classical.assignment.dissertation.intentions import compute_intentions
from classical.assignment.distances import as_columns


def test_eq_171_survives_where_the_printed_form_underflows():
    targets, out = np.array([[40.0, 0], [0, 40.01]]), np.empty(2)
    assert np.exp(-(targets**2).sum(axis=1) / 2).sum() == 0
    compute_intentions(np.zeros(2), as_columns(targets), 2.0, out)
    assert out[0] == pytest.approx(1 / (1 + math.exp((40**2 - 40.01**2) / 2)))
