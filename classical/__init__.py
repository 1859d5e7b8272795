"""Closed forms, learners, dynamics and control. Nothing here imports Qiskit."""
