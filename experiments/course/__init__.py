"""A course of nine notebooks, with personal exercises that are checked and graded offline."""

import lazy_loader

# The exports are listed in __init__.pyi. Each is imported on first use, so grading loads no Qiskit.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
