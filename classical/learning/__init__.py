"""Tabular learners whose decisions come from a pool of Grover selections (Rajagopal, §2)."""
