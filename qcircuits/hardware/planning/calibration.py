"""A device's gates and errors as plain arrays, so that a run can be replayed without IBM."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import rustworkx
from numpy.typing import NDArray
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import BackendV2, QubitProperties
from qiskit.transpiler import InstructionProperties, Target

from .packing import DEFAULT_LIMITS, Limits

# Fractional gates stay off: they cannot be twirled.
TWO_QUBIT_GATES = ("cz", "ecr", "cx")
ONE_QUBIT_GATES = ("rz", "sx", "x", "measure")
GATES = (*TWO_QUBIT_GATES, *ONE_QUBIT_GATES)
RESET_SECONDS = 0.0001


@dataclass(frozen=True)
class Calibration:
    """The arrays are saved under their names, and unknown figures are NaN.

    `times` holds dt and the repetition delay, `coherence` each qubit's T1 and T2, and `limits` a `Limits`.
    A gate's own array has a duration and an error for each row of `NAME_qubits`. Times are in seconds.
    """

    arrays: Mapping[str, NDArray[Any]]

    @classmethod
    def of(cls, backend: BackendV2) -> "Calibration":
        """The backend's present calibration."""
        target, configuration = backend.target, backend.configuration()
        times = [(each.t1, each.t2) for each in target.qubit_properties or ()]
        max_shots = getattr(configuration, "max_shots", None) or DEFAULT_LIMITS.shots
        max_circuits = getattr(configuration, "max_experiments", None) or DEFAULT_LIMITS.circuits
        arrays = {
            "times": np.array([target.dt, configuration.default_rep_delay], float),
            "coherence": np.array(times or [(None, None)] * target.num_qubits, float),
            "limits": np.array([max_shots, max_circuits]),
        }
        for name in GATES:
            if uses := {qubits: use for qubits, use in target.get(name, {}).items() if qubits}:
                figures = [(use.duration, use.error) if use else (None, None) for use in uses.values()]
                arrays[f"{name}_qubits"], arrays[name] = np.array(list(uses)), np.array(figures, float)
        return cls(arrays)

    @property
    def pause(self) -> float:
        """The seconds between two executions: the device's repetition delay, and resetting its qubits."""
        return float(self.arrays["times"][1]) + RESET_SECONDS

    @property
    def limits(self) -> Limits:
        """The shots and circuits that the device takes at once."""
        return Limits(*self.arrays["limits"].tolist())

    @cached_property
    def usable_qubits(self) -> list[int]:
        """The qubits with T1 and T2, and with each of the device's one-qubit gates in working order."""
        usable = set(np.flatnonzero((self.arrays["coherence"] > 0).all(axis=1)).tolist())
        for name in self.arrays.keys() & ONE_QUBIT_GATES:
            usable &= {qubit for (qubit,) in self._working(name)}
        return sorted(usable)

    @cached_property
    def target(self) -> Target:
        """The device without what lacks a calibration, which Qiskit would take to be perfect."""
        return self._target({qubit: qubit for qubit in self.usable_qubits}, self.arrays["coherence"])

    @cached_property
    def connected_qubits(self) -> list[int]:
        """The largest set of usable qubits that working gates join."""
        graph = rustworkx.PyGraph()
        graph.add_nodes_from(range(len(self.arrays["coherence"])))
        graph.add_edges_from_no_data([pair for name in TWO_QUBIT_GATES for pair in self.target.get(name, ())])
        parts = [part.intersection(self.usable_qubits) for part in rustworkx.connected_components(graph)]
        largest: set[int] = max(parts, key=len)
        return sorted(largest)

    @cached_property
    def connected_target(self) -> Target:
        """`connected_qubits` alone, renumbered from 0. The transpiler may pick any qubit that it sees."""
        numbers = {qubit: number for number, qubit in enumerate(self.connected_qubits)}
        return self._target(numbers, self.arrays["coherence"][self.connected_qubits])

    def _working(self, name: str) -> dict[tuple[int, ...], list[float]]:
        """The duration and error of each calibrated use of a gate. A broken one has an error of 1."""
        # `rz` is a change of frame, which needs no calibration.
        figures = np.nan_to_num(self.arrays[name]) if name == "rz" else self.arrays[name]
        works = np.isfinite(figures).all(axis=1) & (figures[:, 1] < 1)
        qubits = map(tuple, self.arrays[f"{name}_qubits"][works].tolist())
        return dict(zip(qubits, figures[works].tolist(), strict=True))

    def _target(self, numbers: Mapping[int, int], coherence: NDArray[Any]) -> Target:
        qubits = [QubitProperties(*_known(times)) for times in coherence]
        target = Target(num_qubits=len(qubits), dt=_known(self.arrays["times"])[0], qubit_properties=qubits)
        for name in GATES:
            uses = {
                tuple(numbers[qubit] for qubit in where): InstructionProperties(*figures)
                for where, figures in (self._working(name) if name in self.arrays else {}).items()
                if all(qubit in numbers for qubit in where)
            }
            if uses:
                target.add_instruction(get_standard_gate_name_mapping()[name], uses)
        return target


def _known(figures: NDArray[Any]) -> list[float | None]:
    return [None if np.isnan(figure) else figure for figure in figures.tolist()]
