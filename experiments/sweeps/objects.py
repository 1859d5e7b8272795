"""Python objects among a sweep's options, such as a backend, a noise model or a user's rule.

Tasks, keys and the journal hold a *reference* in each one's place: its label and the digest of its content.
The object itself goes to the workers as a pickle, which is never saved with the sweep.
"""

import os
import pickle
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from classical.errors import InputError
from classical.storage import plain_data

DIGEST_LENGTH = 12
MAX_LABEL_LENGTH = 120


class Objects:
    """The `pickles` of one sweep's objects, by reference."""

    def __init__(self, pickles: Mapping[str, bytes] | None = None) -> None:
        self.pickles = dict(pickles or {})

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.pickles

    def referenced(self, value: Any) -> Any:
        """The value in JSON's types, with a reference for each object in it."""
        if isinstance(value, Mapping):
            return {str(key): self.referenced(item) for key, item in value.items()}
        if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
            return [self.referenced(item) for item in value]
        # Fractions and symbolic angles have `__float__`, and commands read their text.
        is_plain = isinstance(value, str | complex | range | np.generic | os.PathLike | None)
        return plain_data(value) if is_plain or hasattr(type(value), "__float__") else self._add(value)

    def resolved(self, value: Any) -> Any:
        """The value with a new copy of each object, so that no task sees what another did to it."""
        if isinstance(value, dict):
            return {key: self.resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        return pickle.loads(self.pickles[value]) if value in self else value

    def labelled(self, value: Any) -> Any:
        """A value for people to read. A reference keeps its digest only if another has the same label."""
        if value not in self:
            return value
        labels = [reference.rpartition(" #")[0] for reference in self.pickles]
        label = value.rpartition(" #")[0]
        return label if labels.count(label) == 1 else value

    def _add(self, value: Any) -> str:
        import cloudpickle

        from .fingerprints import Fingerprint

        label, by_value = _label(value)[:MAX_LABEL_LENGTH], set()
        try:
            fingerprint = Fingerprint(value)
            registered = cloudpickle.list_registry_pickle_by_value()
            by_value = {module for module in fingerprint.users_modules if module.__name__ not in registered}
            for module in by_value:
                cloudpickle.register_pickle_by_value(module)
            content = cloudpickle.dumps(value)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{label} cannot be sent to the sweep's workers ({error}). Keep open files, locks and "
                "generators out of it, and write a grid's values as a list."
            ) from None
        finally:
            for module in by_value:
                cloudpickle.unregister_pickle_by_value(module)
        reference = f"{label} #{fingerprint.digest[:DIGEST_LENGTH]}"
        self.pickles[reference] = content
        return reference


def _label(value: Any) -> str:
    """Such as `fake_manila`, `noise(cx 0.0094)` or `MyRule(rate=0.1)`."""
    from qiskit import QuantumCircuit
    from qiskit.providers import BackendV2
    from qiskit_aer.noise import NoiseModel

    if isinstance(value, BackendV2):
        noise = value.options.get("noise_model")
        return f"{value.name} with {_label(noise)}" if noise else str(value.name)
    if isinstance(value, NoiseModel):
        return f"noise({_error_rates(value.to_dict()['errors'])})"
    if isinstance(value, QuantumCircuit):
        # Qiskit numbers the circuits that have no name.
        return re.sub(r"^circuit-[\d-]+$", "circuit", value.name)
    if hasattr(value, "__name__"):
        return str(value.__name__)
    settings = (
        f"{name}={each}"
        for name, each in getattr(value, "__dict__", {}).items()
        if not name.startswith("_") and isinstance(each, int | float | str)
    )
    return f"{type(value).__name__}({', '.join(settings)})"


def _error_rates(errors: list[dict[str, Any]]) -> str:
    """Each noisy instruction with its mean probability of an error, where the model states one."""
    rates = defaultdict(list)
    for error in errors:
        shares = np.array(error["probabilities"])
        for name in error["operations"]:
            rates[name].append(1 - (shares.max() if shares.ndim == 1 else shares.diagonal().mean()))
    return ", ".join(
        f"{name} {np.mean(each):.2g}" if any(each) else name for name, each in sorted(rates.items())
    )
