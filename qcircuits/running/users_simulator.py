"""Compiling for a user's own `AerSimulator`, so that its couplings, gates and noise all take effect.

Aer runs any gate on any qubits, and attaches noise by a gate's name. Its own `target` leaves the coupling
map out, and offers noiseless gates beside the noisy ones. So the target is built here.
"""

from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from classical.errors import InputError

from .transpiling import for_device, for_simulator, used_qubits

GATES = get_standard_gate_name_mapping()
NOT_GATES = {"measure", "reset", "delay", "barrier", "global_phase"}
# With `rz`, each of these can express any one-qubit gate, and each of the others any two-qubit gate.
ROTATIONS = {"u", "u2", "u3", "sx", "r", "rx", "ry"}
ENTANGLERS = {"cx", "cy", "cz", "ecr", "iswap", "cp", "crx", "cry", "crz", "rxx", "ryy", "rzz", "rzx"}
# What Qiskit merges a run of one-qubit gates into. Merging would remove any other gate, with its noise.
MERGED_GATES = {"u", "u1", "u2", "u3", "p", "rz", "sx", "x", "id"}
ANGLED_GATES = {name for name, gate in GATES.items() if gate.params}
METHODS_WITHOUT_SHOTS = ("unitary", "superop")


class SimulatorCompiler:
    """Call it with a circuit, to get the circuit that the simulator should run."""

    def __init__(self, simulator: AerSimulator) -> None:
        self._name = str(simulator.name)
        if simulator.options.method in METHODS_WITHOUT_SHOTS:
            raise InputError(f"{self._name} cannot measure. Choose another method, such as 'automatic'.")
        noise = simulator.options.noise_model
        noisy = set(noise.noise_instructions) - NOT_GATES if noise else set()
        single, joint = _by_size(noisy)
        self._unseen_noise = {"one-qubit": single, "multi-qubit": joint}
        self._keeps_gates = bool(single and not (single & ROTATIONS and single <= MERGED_GATES))
        self._keeps_gates |= bool(joint - {"cx", "cz", "ecr"})

        self._target = simulator.target
        couplings = {tuple(pair) for pair in simulator.configuration().coupling_map or ()}
        device_pairs = {pair for pair in self._target.qargs or () if pair and len(pair) == 2}
        self._is_device = bool(device_pairs) and couplings in (device_pairs, set())
        self._unseen_errors = _error_places(noise) if noise and not self._is_device else set()
        self._implied_couplings = set() if couplings else _noisy_pairs(self._unseen_errors)
        self._is_routed = self._is_device or bool(couplings or self._implied_couplings)
        if not self._is_device:
            gates = _preferring(noisy, set(self._target.operation_names))
            if simulator.options.method == "stabilizer":  # It offers rotations, but only by right angles.
                gates, self._keeps_gates = gates - ANGLED_GATES, True
            self._target = self._plain_target(gates, couplings or self._implied_couplings)

    def __call__(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit in the simulator's gates. Raises `InputError` if its noise would not act."""
        if self._implied_couplings and circuit.num_qubits > self._target.num_qubits:
            raise InputError(
                f"The circuit needs {circuit.num_qubits} qubits, and the noise model of {self._name} has "
                f"two-qubit errors for {self._target.num_qubits}. If the others are meant to be free of "
                "them, give the simulator a coupling_map too."
            )
        if self._is_device:
            compiled = for_device(circuit, self._target, self._name)
        elif self._keeps_gates:
            compiled = for_device(circuit, self._target, self._name, optimization_level=0)
        elif not self._is_routed and {"u", "cx"} <= set(self._target.operation_names):
            compiled = for_simulator(circuit)
        else:
            compiled = for_device(for_simulator(circuit), self._target, self._name, layout_method="trivial")
        self._refuse_unused_noise(compiled)
        return compiled

    def _plain_target(self, gates: set[str], couplings: set[tuple[int, ...]]) -> Target:
        """These gates on every qubit, and those on two qubits only where there is a coupling, if any is."""
        qubits = 1 + max(map(max, couplings)) if couplings else self._target.num_qubits
        target = Target(num_qubits=qubits)
        for name in sorted(gates):
            operation = GATES[name] if name in GATES else self._target.operation_from_name(name)
            if name in GATES and couplings and operation.num_qubits <= 2:
                places = [(qubit,) for qubit in range(qubits)] if operation.num_qubits == 1 else couplings
                target.add_instruction(operation, dict.fromkeys(sorted(places)))
            elif name not in GATES or not couplings:
                target.add_instruction(operation, name=name)
        return target

    def _refuse_unused_noise(self, compiled: QuantumCircuit) -> None:
        """Refuse noise that names only gates which the circuits lack, as the result would look noiseless."""
        used_by_size = _by_size(set(compiled.count_ops()) - NOT_GATES)
        for (size, noisy), used in zip(self._unseen_noise.items(), used_by_size, strict=True):
            if noisy & used:
                noisy.clear()
            elif noisy and used:
                raise InputError(
                    f"The {size} errors of {self._name} are on {', '.join(sorted(noisy))}, and would never "
                    f"act: the circuit runs as {', '.join(sorted(used))}. Put them on those gates too."
                )
        # A circuit without two-qubit gates is right to escape errors on them, and says so in its cost.
        if self._unseen_errors and not (self._unseen_noise["multi-qubit"] and not used_by_size[1]):
            places = {
                (gate.name, qubits)
                for gate in compiled.data
                for qubits in ((), tuple(compiled.find_bit(qubit).index for qubit in gate.qubits))
            }
            if self._unseen_errors.isdisjoint(places):
                name, qubits = min(self._unseen_errors)
                raise InputError(
                    f"No error of {self._name}, such as that on {name} {list(qubits) or 'everywhere'}, would "
                    f"act on the circuit's {used_qubits(compiled)} qubits. Put them on its gates and qubits."
                )
            self._unseen_errors.clear()


def _by_size(names: set[str]) -> tuple[set[str], set[str]]:
    """The one-qubit gates, among which labels count, and the larger ones."""
    larger = {name for name in names if name in GATES and GATES[name].num_qubits > 1}
    return names - larger, larger


def _preferring(noisy: set[str], offered: set[str]) -> set[str]:
    """The gates to compile to. Where the noisy ones can express a whole size of gate, no other may."""
    single, joint = _by_size((offered & GATES.keys()) - NOT_GATES)
    if single & noisy & ROTATIONS:
        single &= noisy | {"rz"}
    elif single & noisy and single & ROTATIONS:
        # Any other gate can be made without noise. Left as it is, it will not be made of noisy ones.
        single |= {"h", "x", "y", "z", "s", "sdg", "t", "tdg", "p", "rx", "ry", "u"}
    if joint & noisy & ENTANGLERS:
        joint &= noisy
    elif "cx" in joint:
        joint &= noisy | {"cx"}
    control_flow = {"if_else", "for_loop", "while_loop", "switch_case"}
    return single | joint | (offered & {"measure", "reset", *control_flow})


def _error_places(noise: NoiseModel) -> set[tuple[str, tuple[int, ...]]]:
    """The instruction and the qubits of each error. One that applies to all qubits lists none."""
    return {
        (name, tuple(qubits))
        for error in noise.to_dict()["errors"]
        for name in error["operations"]
        for qubits in error.get("gate_qubits", [()])
    }


def _noisy_pairs(errors: set[tuple[str, tuple[int, ...]]]) -> set[tuple[int, ...]]:
    """The pairs of qubits with errors of their own, if no two-qubit error applies to all pairs.

    A model made from a device has such errors, and a gate between other qubits would escape them.
    """
    pairs = {qubits for name, qubits in errors if name in GATES and GATES[name].num_qubits == 2}
    return set() if () in pairs else pairs
