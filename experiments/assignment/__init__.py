"""`choose`, `assign`, and the step-by-step `Coordinator`."""
