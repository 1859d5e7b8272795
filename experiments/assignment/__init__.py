"""The command `assign`, and the step-by-step `Coordinator` (Rajagopal, §4.2–4.7)."""
