"""Everything that talks to IBM: signing in, choosing a device, and submitting and following jobs."""
