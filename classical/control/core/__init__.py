"""What every method shares: the system, its time scales, its linearisation, and its simulation."""
