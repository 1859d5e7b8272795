"""What is found out about the user's functions before training."""

import dataclasses

import numpy as np
import pytest
import torch

from classical.control import examples
from classical.control.core.probing import checked_system, find_periods
from classical.control.core.system import System


def test_angles_are_found_in_any_unit():
    pendulum = examples.pendulum()
    scale = torch.tensor([np.pi / 180, 1], dtype=torch.float64)
    in_degrees = dataclasses.replace(
        pendulum,
        drift=lambda x, t: pendulum.drift(x * scale, t) / scale,
        running_cost=lambda x, t: pendulum.running_cost(x * scale, t),
        terminal_cost=lambda x: pendulum.terminal_cost(x * scale),
        box=[(-90, 200), (-5, 5)],
        angles=(),
    )
    assert find_periods(System(in_degrees)).tolist() == [360, 0]


@pytest.mark.parametrize(
    ("cost", "arrays", "spacing"),
    [
        (lambda x: (x[:, 0] > 0.3).double(), "torch", 0.04),
        (lambda x: 1.0 * (x[:, 0] > 0.3), "numpy", 0.04),
        (lambda x: x[:, 0].detach() ** 2, "torch", 1e-4),
        (lambda x: torch.from_numpy(x.numpy()[:, 0] ** 2), "torch", 1e-4),
        (lambda x: np.tanh(30 * x[:, 0]), "numpy", 1e-4),
        (lambda x: x[:, 0].abs(), "torch", None),
        (lambda x: (50 * x[:, 0]).sigmoid(), "torch", None),
        (lambda x: x.new_zeros(len(x)), "torch", None),
    ],
)
def test_only_jumps_are_spread_out_and_every_gradient_adds_up(cost, arrays, spacing):
    function = checked_system(
        dataclasses.replace(examples.scalar(), terminal_cost=cost, arrays=arrays)
    ).terminal_cost
    assert (function.spacing if spacing is None else function.spacing.item()) == spacing
    x = torch.linspace(0, 1, 4001, dtype=torch.float64)[:, None]
    rise = (function(x)[-1] - function(x)[0]).item()
    assert function.gradient(x).mean().item() == pytest.approx(rise, abs=0.02)
