"""What a report says of the device agrees with its scores."""

import pytest

from qagents.hardware import wording
from qcircuits.hardware.quality import Quality, Score


@pytest.mark.parametrize(
    ("fidelities", "words"),
    [
        ({"hardware": 0.9, "uniform_noise": 0.5, "device_model": 0.95}, "above the 0.5000 of random bits"),
        ({"hardware": 0.4, "uniform_noise": 0.5}, "does not show that the device works"),
        ({"hardware": 0.50001, "uniform_noise": 0.5}, "does not show that the device works"),
        ({}, "nothing to compare"),
    ],
)
def test_the_device_is_credited_only_if_it_beats_random_bits(fidelities, words):
    scores = {source: Score(fidelity, 0) for source, fidelity in fidelities.items()}
    text = wording.finding(Quality("circuit", 100, 1, None, 1, scores, {}))
    assert words in text
    assert ("model gives" in text) is ("device_model" in scores)
