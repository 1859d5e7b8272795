import dataclasses

import numpy as np
import pytest

from classical.control import Problem
from classical.control.auto import training


@pytest.fixture
def brief_networks(monkeypatch):
    """For a result that an earlier stage gives. The network's stages still run, but not for long."""
    settings = dataclasses.replace(training.SETTINGS, efforts=(0.1,), path_efforts=(0.1,))
    monkeypatch.setattr(training, "SETTINGS", settings)


@pytest.fixture
def mountain_car():
    """The best plan costs 3.39, and reaches the top with nothing to spare. Under noise it costs about 3.5."""
    return Problem(
        drift=lambda x, t: np.c_[x[:, 1], -2.5 * np.cos(3 * x[:, 0])],
        running_cost=lambda x, t: (x[:, 0] - 0.52) ** 2,
        terminal_cost=lambda x: 5 * ((x[:, 0] - 0.52) ** 2 + x[:, 1] ** 2),
        B=[[0], [1]], sigma=0.05, R=0.2, horizon=6, box=[(-1.2, 0.6), (-2, 2)], control_limits=[(-1, 1)],
        start=[-0.52, 0], arrays="numpy",
    )  # fmt: skip
