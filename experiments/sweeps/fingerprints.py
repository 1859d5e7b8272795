"""A digest of a Python object's content, which is the same in every process.

A pickle's bytes will not do: they hold random ids, the order of sets and the paths of source files.
"""

import contextlib
import hashlib
import json
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Operation, ParameterExpression
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import BackendV2
from qiskit.transpiler import Target, TransformationPass
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from classical.errors import InputError
from qcircuits.hardware import is_hardware
from qcircuits.running.any_backend import is_remote
from qcircuits.running.noise import NoisyAer, model_text
from qcircuits.running.requests import Provider

from .digests import digest_of
from .releases import source_folders

SCALARS = (types.NoneType, bool, int, float, complex, str, bytes)
_STANDARD_GATES = {gate.base_class for gate in get_standard_gate_name_mapping().values()}


class Fingerprint:
    """`digest` covers the object's data, and the code of the user's own classes and functions in it.

    `users_modules` are the modules that this code came from, which a worker cannot import.
    """

    def __init__(self, value: Any) -> None:
        self.users_modules: set[types.ModuleType] = set()
        # Each entry holds its object, so that no id is used again.
        self._known: dict[int, tuple[Any, str]] = {}
        self.digest = self._digest(value)

    def _digest(self, value: Any) -> str:
        if type(value) in SCALARS:
            return repr(value)
        if id(value) not in self._known:
            self._known[id(value)] = value, "itself"
            parts = [self._digest(part) for part in self._parts(value)]
            text = json.dumps(
                [type(value).__name__, *(sorted(parts) if isinstance(value, Set | dict) else parts)]
            )
            self._known[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        """What decides how the value behaves."""
        if type(value) in (list, tuple, set, frozenset):
            return list(value)
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if type(value) is np.ndarray and value.dtype != object:
            return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, types.ModuleType):
            return [value.__name__, self._is_users(value.__name__) and digest_of(value.__file__ or "")]
        if isinstance(value, type | types.FunctionType):
            if not self._is_users(value.__module__):
                return [value.__module__, value.__qualname__]
            return _class_parts(value) if isinstance(value, type) else _function_parts(value)
        return _qiskit_parts(value) or _code_parts(value) or _pickled_parts(value)

    def _is_users(self, name: str) -> bool:
        module = sys.modules.get(name)
        if module is None or name == "__main__":
            return True
        standard_library = Path(sysconfig.get_path("stdlib"))
        file = Path(getattr(module, "__file__", None) or standard_library)
        is_installed = {"site-packages", "dist-packages"} & set(file.parts)
        if is_installed or any(map(file.is_relative_to, [standard_library, *source_folders()])):
            return False
        self.users_modules.add(module)
        return True


def _class_parts(cls: type) -> list[Any]:
    """Python fills in the special names that are no methods, and some only on first use."""
    members = {name: each for name, each in vars(cls).items() if callable(each) or not name.startswith("__")}
    return [cls.__qualname__, cls.__bases__, members]


def _function_parts(function: types.FunctionType) -> list[Any]:
    scope = function.__globals__
    used = {name: scope[name] for name in _names_in(function.__code__) if name in scope}
    return [function.__code__, function.__defaults__, function.__kwdefaults__, function.__closure__, used]


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _code_parts(value: Any) -> list[Any]:
    """Of compiled code, and of what wraps a function: decorators, properties and numba's `py_func`."""
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, types.CellType):
        return [value.cell_contents]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    return [getattr(value, name) for name in ("py_func", "__wrapped__", "fget") if hasattr(value, name)]


def _pickled_parts(value: Any) -> list[Any]:
    """The constructor, arguments and state that a pickle would hold. Descriptors and the like have none."""
    with contextlib.suppress(TypeError):
        reduced = value.__reduce_ex__(4)
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]
    return []


def _qiskit_parts(value: Any) -> list[Any]:
    """Qiskit's objects hold random ids, automatic names and caches beside their content."""
    if (
        is_hardware(value)
        or is_remote(value)
        or (isinstance(value, Provider) and not isinstance(value, NoisyAer))
    ):
        raise InputError(
            "A backend that may cost money cannot be sent to a sweep's workers. For IBM's devices, give the "
            "name, such as ibm_kingston, and put the settings in [hardware]."
        )
    if isinstance(value, NoiseModel):
        errors = {json.dumps(error) for error in json.loads(model_text(value))["errors"]}
        return [errors, set(value.basis_gates), value._custom_noise_passes]
    if isinstance(value, TransformationPass):
        return [type(value), vars(value) | {"_hash": None, "property_set": None}]
    if isinstance(value, BackendV2):
        couplings = value.configuration().coupling_map if isinstance(value, AerSimulator) else None
        settings = {
            name: each
            for name, each in vars(value).items()
            if not name.startswith("_") and type(each) in SCALARS
        }
        return [type(value), settings, dict(value.options), str(couplings), value.target]
    if isinstance(value, Target):
        qubits = [qubit and (qubit.t1, qubit.t2, qubit.frequency) for qubit in value.qubit_properties or ()]
        return [value.num_qubits, value.dt, qubits, {name: _calibration(value[name]) for name in value}]
    if isinstance(value, QuantumCircuit):
        gates = [
            (gate.operation, [value.find_bit(bit).index for bit in (*gate.qubits, *gate.clbits)])
            for gate in value.data
        ]
        return [value.num_qubits, value.num_clbits, value.global_phase, gates]
    if isinstance(value, Operation) and hasattr(value, "definition"):
        definition = None if value.base_class in _STANDARD_GATES else value.definition
        return [
            value.name if definition is None else None,
            value.params,
            getattr(value, "ctrl_state", None),
            definition,
        ]
    return [str(value)] if isinstance(value, ParameterExpression) else []


def _calibration(by_qubits: Mapping[Any, Any]) -> dict[Any, Any]:
    return {qubits: gate and (gate.error, gate.duration) for qubits, gate in by_qubits.items()}
