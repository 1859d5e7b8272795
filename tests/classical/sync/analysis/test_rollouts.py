"""Runs that skip steps, against runs that take every step."""

import itertools

import numpy as np
import pytest
from sync_networks import carts

from classical.sync.analysis import rollouts
from classical.sync.analysis.textbook import textbook_gain
from classical.sync.model import Model


@pytest.mark.parametrize("dense_states", [0, 400], ids=["series", "powers"])
def test_skipping_steps_changes_neither_the_offsets_nor_the_response(dense_states, monkeypatch):
    model, generator = Model(carts("tree", 6, 0.005)), np.random.default_rng(0)
    gain, start = textbook_gain(model, generator), generator.standard_normal(12)
    monkeypatch.setattr(rollouts, "MAX_DENSE_STATES", dense_states)
    step, offsets = next(itertools.islice(rollouts.motion(model, gain, start), 30, None))
    assert step > 300
    loop = model.dense.closed_loop(gain.toarray())
    np.testing.assert_allclose(offsets, np.linalg.matrix_power(loop, step) @ start, atol=1e-5)

    skipped = rollouts.respond(model, gain, rollouts.motion(model, gain, start))
    full = rollouts.respond(model, gain, rollouts.every_step(model, gain, start), skipped.steps[-1])
    assert skipped.settling_steps == pytest.approx(full.settling_steps, abs=step / 30)
    assert skipped.peak_error == pytest.approx(full.peak_error, rel=0.01)
    assert skipped.costs[-1] == pytest.approx(full.costs[-1], rel=1e-3)
    assert skipped.worst_agent == full.worst_agent
