"""A network that cannot be certified is told the real cause."""

import numpy as np
import pytest

from classical.errors import InputError
from classical.sync import Network, learn

RING = {"graph": [[0, 0, 0.5], [1, 0, 0], [0, 2, 0]], "pinning": [1, 0, 0]}


def test_a_loop_too_slow_to_certify_is_not_called_unstabilisable():
    failure = learn(Network(A=[[0]], B=[1e-6], sample_time=1e-3, **RING), seed=0).failure
    assert "No input" not in failure
    assert "Lengthen the step" in failure


def test_sampling_an_oscillator_at_half_its_period_loses_control():
    network = Network(A=[[0, 1], [-1, 0]], B=[0, 1], sample_time=np.pi, **RING)
    assert "No input can stabilise" in learn(network, seed=0).failure


def test_an_input_that_overflows_in_one_step_is_refused():
    with pytest.raises(InputError, match="overflows"):
        Network(A=[[0, 1], [0, 0]], B=[0, 1], sample_time=1e200, **RING)
