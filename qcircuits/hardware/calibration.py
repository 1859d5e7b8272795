"""A device's gates and errors as plain arrays, so that a run can be replayed without IBM."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import BackendV2, QubitProperties
from qiskit.transpiler import InstructionProperties, Target

# Fractional gates stay off: they cannot be twirled.
GATES = ("cz", "ecr", "cx", "rz", "sx", "x", "measure")
RESET_SECONDS = 0.0001


class Calibration(NamedTuple):
    """Unknown figures are NaN."""

    arrays: Mapping[str, NDArray[Any]]

    @classmethod
    def of(cls, backend: BackendV2) -> "Calibration":
        target = backend.target
        arrays = {
            "times": np.array([target.dt, backend.configuration().default_rep_delay], float),
            "coherence": np.array([(qubit.t1, qubit.t2) for qubit in target.qubit_properties], float),
        }
        for name in GATES:
            if uses := target.get(name):
                figures = [(use.duration, use.error) if use else (None, None) for use in uses.values()]
                arrays[f"{name}_qubits"], arrays[name] = np.array(list(uses)), np.array(figures, float)
        return cls(arrays)

    @property
    def pause(self) -> float:
        """The seconds between two executions: the device's repetition delay, and resetting its qubits."""
        return float(self.arrays["times"][1]) + RESET_SECONDS

    def target(self) -> Target:
        qubits = [QubitProperties(*_known(times)) for times in self.arrays["coherence"]]
        target = Target(num_qubits=len(qubits), dt=_known(self.arrays["times"])[0], qubit_properties=qubits)
        for name in GATES:
            if name in self.arrays:
                uses = zip(self.arrays[f"{name}_qubits"].tolist(), self.arrays[name], strict=True)
                target.add_instruction(
                    get_standard_gate_name_mapping()[name],
                    {tuple(where): InstructionProperties(*_known(figures)) for where, figures in uses},
                )
        return target


def _known(figures: NDArray[Any]) -> list[float | None]:
    return [None if np.isnan(figure) else figure for figure in figures.tolist()]
