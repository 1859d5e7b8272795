"""Agents on a graph learn to follow a leader, after Abouheaf and Gueaieb. All of it is classical.

`network` and `model` state the problem (Eq. 1–6), and `learners` has the paper's two algorithms. `analysis`
is our addition: it certifies, compares and refines their gains. `learn` runs them in turn.
"""

import lazy_loader

# The exports are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
