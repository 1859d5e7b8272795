"""The command `choose`: conflict-free targets from one measurement."""
