"""Aer with noise of the user's choice: depolarizing gates and readout errors, or an Aer `NoiseModel`."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error

from classical.checks import one_of, real_number
from classical.errors import InputError, option

from .aer import AerExecutor
from .requests import Executor, Provider, Tally

KINDS = ("depolarizing", "readout")
ONE_QUBIT_SHARE = 0.1


class NoisyAer(Provider):
    """The backend `aer` with a noise model: `{"depolarizing": P, "readout": R}`, or an Aer `NoiseModel`.

    Circuits run in `u` and `cx` gates. After each `cx`, its qubits are replaced by I/4 with probability P.
    After each one-qubit gate, its qubit is replaced by I/2 with probability P/10. Each bit is then read
    wrongly with probability R.

    >>> NoisyAer("readout=0.05").noise_description
    {'depolarizing': 0.0, 'readout': 0.05}
    """

    def __init__(self, noise_model: Any) -> None:
        if isinstance(noise_model, list) and len(noise_model) == 1:
            [noise_model] = noise_model
        self.levels = None if isinstance(noise_model, NoiseModel) else noise_levels(noise_model)
        self.model: NoiseModel = noise_model if self.levels is None else standard_noise(**self.levels)
        self.noise_errors = model_text(self.model) if self.levels is None else None

    def __str__(self) -> str:
        return "aer"

    @property
    def noise_description(self) -> dict[str, Any]:
        """What a run's settings record: the two levels, or a model's noisy instructions and digest."""
        if self.levels is not None:
            return self.levels
        digest = hashlib.sha256(str(self.noise_errors).encode()).hexdigest()
        return {"instructions": sorted(self.model.noise_instructions), "sha256": digest}

    def executor(self, seed: int, tally: Tally) -> Executor:
        """A user's own model decides the gates that circuits are compiled to, so that its errors act."""
        if self.levels is not None:
            return AerExecutor(noise_model=self.model)
        executor = AerExecutor(AerSimulator(noise_model=self.model))
        executor.name = "aer"
        return executor


def noise_levels(given: Any) -> dict[str, float]:
    """Both levels, from a mapping, from text such as `depolarizing=0.01,readout=0.05`, or a list of those."""
    name, levels = option("noise_model"), {}
    for kind, level in _pairs(given):
        if one_of(f"Each kind of noise in {name}", kind, KINDS) in levels:
            raise InputError(f"{name} gives {kind} twice. Give it once.")
        levels[kind] = real_number(f"{kind} in {name}", level, 0, 1)
    if not levels:
        raise InputError(f"{name} names no noise. Give depolarizing, readout or both, or leave it out.")
    return {kind: levels.get(kind, 0.0) for kind in KINDS}


def _pairs(given: Any) -> list[tuple[Any, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    if isinstance(given, list):
        return [pair for item in given for pair in _pairs(item)]
    try:
        parts = [part.partition("=") for part in given.split(",") if part.strip()]
        return [(kind.strip().lower(), float(level)) for kind, _, level in parts]
    except (AttributeError, TypeError, ValueError):
        raise InputError(
            f"{option('noise_model')} must give probabilities, such as depolarizing=0.01,readout=0.05, "
            f"or in Python be a dictionary of them or an Aer NoiseModel, not {given!r}."
        ) from None


def standard_noise(depolarizing: float, readout: float) -> NoiseModel:
    """The model that `NoisyAer` describes. The `x` gate is that of the circuits which calibrate readout."""
    model = NoiseModel(basis_gates=["u", "x", "cx"])
    if depolarizing:
        model.add_all_qubit_quantum_error(depolarizing_error(depolarizing, 2), "cx")
        model.add_all_qubit_quantum_error(depolarizing_error(ONE_QUBIT_SHARE * depolarizing, 1), ["u", "x"])
    if readout:
        model.add_all_qubit_readout_error(ReadoutError([[1 - readout, readout], [readout, 1 - readout]]))
    return model


def model_text(model: NoiseModel) -> str:
    """Every error of the model as JSON. Equal models give equal text, as Aer's random ids are left out."""
    errors = model.to_dict(serializable=True)["errors"]
    return json.dumps({"errors": [{key: error[key] for key in error if key != "id"} for error in errors]})
