"""Agents that learn, play and coordinate with real Qiskit circuits."""

import lazy_loader

import classical.tasks  # noqa: F401  (It registers the built-in tasks with Gymnasium.)

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.5"
