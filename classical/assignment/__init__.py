"""Agents that must end on different targets (Rajagopal, §4.2–4.7).

`swarm` is the problem. `simulation` runs it, and `live` steers it in somebody else's loop. `dissertation` has
the paper's coordinators, and `auto` and `posterior` are ours. `optimum`, `hungarian` and `published` are what
they are checked against.
"""
