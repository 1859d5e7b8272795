"""Saved policies of each format version."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

from classical.control import Policy

SAVED = Path(__file__).parents[3] / "saved"
PRESENT = ["policy-4-network", "policy-6-graded", "policy-7-patched", "policy-8-actor", "policy-9-late-actor"]
"""Their arrays are those of the present format."""


def test_a_policy_of_format_version_1_gives_what_it_gave():
    policy, x = Policy.load(SAVED / "policy-1"), [[-1.5], [0.4]]
    assert policy(x, 1.0)[:, 0] == pytest.approx([0.58567048, -0.06257295])
    assert policy.value(x, 1.0) == pytest.approx([1.69514294, 1.41668477])
    assert policy.hold == 0.1


def test_a_policy_of_format_version_3_gives_what_it_gave():
    policy, x = Policy.load(SAVED / "policy-3"), [[-0.9], [0.2]]
    assert policy(x, 0.3).ravel() == pytest.approx([0.5, 0.34984858, -0.27939147, -0.01552175])
    assert policy.value(x, 0.3) == pytest.approx([0.80828808, 0.09558951])
    assert (policy.name, policy.hold, policy.cost.mean) == ("two-inputs", 0.1, pytest.approx(0.82551684))


@pytest.mark.parametrize("name", ["policy-1", "policy-2", "policy-2-angle", "policy-3"])
def test_an_old_policy_is_saved_again_whole(name, tmp_path):
    old = Policy.load(SAVED / name)
    old.save(tmp_path)
    new, x = Policy.load(tmp_path), old.region.T / 3
    assert np.array_equal(new(x, 0.3), old(x, 0.3))
    assert np.array_equal(new.value(x, 0.3), old.value(x, 0.3))
    assert (new.cost, new.excess, new.hold, new.name) == (old.cost, old.excess, old.hold, old.name)


@pytest.mark.parametrize(
    "name",
    ["policy-2-angle", "policy-4-network", "policy-4-quadratic", "policy-5-patched", *PRESENT[1:]],
)
def test_a_policy_gives_what_it_gave_when_it_was_saved(name):
    policy, recorded = Policy.load(SAVED / name), np.load(SAVED / name / "outputs.npz")
    assert policy(recorded["x"], recorded["t"]) == pytest.approx(recorded["u"], rel=1e-7)
    assert policy.value(recorded["x"], recorded["t"]) == pytest.approx(recorded["v"], rel=1e-7)


def test_a_patch_of_format_version_5_is_saved_again_whole(tmp_path):
    Policy.load(SAVED / "policy-5-patched").save(tmp_path)
    recorded = np.load(SAVED / "policy-5-patched" / "outputs.npz")
    assert Policy.load(tmp_path)(recorded["x"], recorded["t"]) == pytest.approx(recorded["u"], rel=1e-7)


@pytest.mark.parametrize("name", PRESENT)
def test_saving_writes_the_names_and_values_of_the_present_format(name, tmp_path):
    folder = SAVED / name
    Policy.load(folder).save(tmp_path)
    new, old = (json.loads((each / "policy.json").read_bytes()) for each in (tmp_path, folder))
    assert new == {"is_nonnegative": False} | old | {"format_version": 9}
    with np.load(tmp_path / "policy.npz") as written, np.load(folder / "policy.npz") as saved:
        np.testing.assert_equal(dict(written), dict(saved))


def test_early_on_a_late_actor_gives_the_controls_of_the_actor_inside_it():
    policy = Policy.load(SAVED / "policy-9-late-actor")
    actor, x = policy.critic.critic, np.load(SAVED / "policy-9-late-actor" / "outputs.npz")["x"]
    inner, innermost = (dataclasses.replace(policy, critic=each) for each in (actor, actor.critic))
    assert np.array_equal(policy(x, 0.5), inner(x, 0.5))
    assert policy(x, 0.5) != pytest.approx(innermost(x, 0.5), abs=0.01)
