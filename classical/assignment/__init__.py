"""Agents that must end on different targets (Rajagopal 2015, §4.2–4.7): dynamics, optimum, coordinators."""
