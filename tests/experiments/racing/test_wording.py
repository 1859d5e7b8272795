"""The opening of a race's report agrees with its wins."""

import numpy as np
import pytest

from classical.tasks.pursuit import Race
from qagents.racing import wording


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [(0, 0, "Neither"), (11, 9, "may be chance"), (30, 5, "first is ahead"), (5, 30, "second is ahead")],
)
def test_a_lead_is_claimed_only_beyond_chance(first, second, verdict):
    race = np.arange(50)
    text = wording.finding(Race(np.full(50, 7), race < first, race >= 50 - second))
    assert f"the first won {first} and the second {second}" in text
    assert verdict in text
