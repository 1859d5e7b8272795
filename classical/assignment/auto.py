"""`auto`: the classical coordinator that suits the size."""

from .balancing import Balancing
from .swarm import Steering, Swarm


def auto_steering(swarm: Swarm, runs: int) -> Steering:
    return Balancing(swarm, runs)
