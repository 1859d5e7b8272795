"""The sampler and the critic of §3.5, against Gaussian path integrals and closed forms."""

import dataclasses

import numpy as np
import pytest
import torch

from classical.control import Policy, examples, simulate, solve
from classical.control.core.system import System
from classical.control.dissertation import metropolis
from classical.errors import InputError


def test_the_temperature_is_the_lambda_of_eq_56():
    two_inputs = dataclasses.replace(examples.double_well(2), R=[1, 4], sigma=[0.6, 0.3])
    assert two_inputs.temperature == pytest.approx(0.36)
    assert dataclasses.replace(two_inputs, sigma=0.6).temperature is None


def one_step(chains):
    """One step of 0.1 from x = 1 under σ = 1, with J(end) = 5y²: every path integral is Gaussian."""
    system = System(dataclasses.replace(examples.scalar(), sigma=1))

    def action(velocities):
        return 0.05 * velocities[0, :, 0] ** 2 + 5 * (1 + 0.1 * velocities[0, :, 0]) ** 2

    return system, action, np.full((1, chains), 0.1)


def test_table_3_1_repaired_samples_around_the_optimal_control(monkeypatch):
    monkeypatch.setattr(metropolis, "SWEEPS", 80)
    system, action, lengths = one_step(2000)
    start = torch.zeros((1, 2000, 1), dtype=torch.float64)
    mean, acceptance = metropolis.sample_paths(system, action, start, lengths, 1.5, np.random.default_rng(0))
    assert float(mean.mean()) == pytest.approx(-5, abs=0.06)
    assert 0.3 < acceptance < 0.6


def test_eq_135_needs_the_log_of_a_mean_exponential():
    system, action, lengths = one_step(2000)
    controls = torch.full((1, 2000, 1), -5.0, dtype=torch.float64)
    values = metropolis.free_energy(system, action, controls, lengths, np.random.default_rng(0))
    # The mean action over optimal paths, as printed, would be 2.5 + λ/2.
    assert float(values.mean()) == pytest.approx(2.5 + np.log(2) / 2, abs=0.02)


def test_the_dissertation_critic_has_no_shift_in_its_values():
    policy = solve(examples.van_der_pol(), method="dissertation", seed=0)
    assert policy.value([[0.7, -0.7], [1, 1]], 0) == pytest.approx([4.638380, 13.537511], rel=0.03)
    assert policy.value([0, 0], 0) == pytest.approx(0.153271, abs=0.06)


def test_the_dissertation_critic_improves_from_a_zero_output_and_knows_its_gap(tmp_path):
    policy = solve(examples.scalar(), method="dissertation", seed=0)
    first, last = (
        simulate(policy.problem, policy.after(iteration), optimal=examples.scalar_control, seed=0).excess.mean
        for iteration in (1, policy.iterations)
    )
    assert last < 2e-3 < first
    assert last / 2 < policy.excess.mean < 2 * last
    assert policy.value([[0.0]], 0.0) == pytest.approx(0.0827, rel=0.1)
    policy.save(tmp_path)
    assert Policy.load(tmp_path)([0.4], 1.0) == policy([0.4], 1.0)
    with pytest.raises(InputError, match=r"Eq\. 56"):
        solve(dataclasses.replace(examples.scalar(), sigma=0), method="dissertation")
