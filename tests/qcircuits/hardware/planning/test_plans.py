"""Calibration, placement and packing, without a server."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qcircuits import grover_circuit, pair_circuit
from qcircuits.hardware.planning import packing
from qcircuits.hardware.planning.batch import Compiled
from qcircuits.hardware.planning.calibration import Calibration
from qcircuits.hardware.planning.packing import UNUSED, Demand, Layout, packed_circuit, plan_jobs
from qcircuits.hardware.planning.placement import placements
from qcircuits.running.device_model import device_model


@pytest.mark.parametrize("device", ["fake_kingston", "fake_miami", "fake_brisbane"])
def test_copies_are_disjoint_native_and_on_good_qubits(device):
    real = device_model(device).target
    calibration = Calibration.of(device_model(device))
    for circuit, least in ((pair_circuit(), 8), (grover_circuit(8, [1]), 2)):
        compact = Compiled.of(circuit, calibration, device).compact
        places = placements(compact, calibration.target)
        assert len(places) >= least
        assert len(set(places.ravel())) == places.size
        layout = Layout(places, np.zeros((1, len(places)), int))
        packed, _ = packed_circuit(
            compact.circuit, np.ones((1, compact.circuit.num_parameters)), layout, real.num_qubits
        )
        errors = np.zeros(real.num_qubits)
        for gate in packed.data:
            qubits = tuple(packed.find_bit(qubit).index for qubit in gate.qubits)
            errors[qubits[0]] -= np.log1p(-(real[gate.name][qubits].error or 0))
        by_copy = errors[places].sum(axis=1)
        assert by_copy.max() < 1.25 * by_copy[0] + 0.02


def test_the_time_between_executions_is_the_devices_own():
    assert Calibration.of(device_model("fake_kingston")).pause == pytest.approx(0.00035)
    assert Calibration.of(device_model("fake_miami")).pause == pytest.approx(0.0041)


@given(
    st.lists(
        st.tuples(st.lists(st.integers(1, 30_000_000), min_size=1, max_size=3), st.integers(1, 40)),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from([0.00035, 0.0041]),
    st.booleans(),
)
def test_plans_cover_the_demand_within_the_limits(wishes, seconds, twirling):
    demands = {
        number: Demand(np.array(shots), np.arange(copies)[:, None], seconds)
        for number, (shots, copies) in enumerate(wishes)
    }
    plans = plan_jobs(demands, packing.DEFAULT_LIMITS, twirling=twirling)
    given_shots = {number: np.zeros(len(demand.shots), int) for number, demand in demands.items()}
    for plan in plans:
        assert plan.executions <= 10_000_000
        assert plan.shots <= 100_000
        assert plan.seconds == pytest.approx(2 * plan.sub_jobs + seconds * plan.executions)
        assert plan.sub_jobs >= sum(len(layout.bindings) for layout in plan.layouts.values()) / 300
        assert plan.seconds < 3 * 3600
        assert not (twirling and plan.shots % 64)
        for number, layout in plan.layouts.items():
            np.add.at(given_shots[number], layout.bindings[layout.bindings != UNUSED], plan.shots)
    assert all((given_shots[number] >= demand.shots).all() for number, demand in demands.items())
    assert sum(plan.samples for plan in plans) == sum(sum(shots) for shots, _ in wishes)


def test_the_overhead_of_sub_jobs_takes_no_job_beyond_the_longest_time_limit():
    demand = Demand(np.full(20_000, 64), np.arange(1)[:, None], 0.00035)
    plans = plan_jobs({0: demand}, packing.Limits(100_000, 3), twirling=True)
    assert sum(plan.seconds for plan in plans) > packing.MAX_JOB_SECONDS
    assert max(plan.seconds for plan in plans) <= packing.MAX_JOB_SECONDS / 2 + packing.SUB_JOB_SECONDS
