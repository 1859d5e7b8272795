"""From requests to job plans: calibration, placement on qubits and packing. Nothing here contacts IBM."""
