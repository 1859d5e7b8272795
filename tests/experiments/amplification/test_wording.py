"""The opening of an amplification's report agrees with its counts."""

import dataclasses

import numpy as np
import pytest

from qagents import amplify


@pytest.mark.parametrize(
    ("marked", "verdict"),
    [(800, "The two agree"), (790, "within sampling error"), (700, "fewer than 1 run in 1,000")],
)
def test_without_noise_a_difference_is_put_down_to_chance(marked, verdict):
    result = amplify(2, marked=[1], probability=0.8, shots=1000, backend="exact", seed=0)
    finding = dataclasses.replace(result, counts=np.array([1000 - marked, marked])).introduction()[1]
    assert f"{marked} of 1,000 shots" in finding
    assert verdict in finding


def test_noise_is_named_and_extra_columns_are_explained():
    noise = {"noise_model": {"readout": 0.2}, "mitigate": True}
    result = amplify(4, marked=[1], valid=[0, 1, 2], weights=[1, 1, 2, 1], probability=1, seed=0, **noise)
    assert "noise disturbs" in result.introduction()[1]
    assert {"masked", "Prior", "Mitigated"} <= result.terms().keys()


def test_a_circuit_without_iterations_is_not_said_to_have_an_oracle():
    result = amplify(4, marked=[1], probability=0.25, shots=1, backend="exact", seed=0)
    assert "no iteration" in result.sections()[1].items[0].caption
