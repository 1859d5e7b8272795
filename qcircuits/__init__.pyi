from .grover import decode_actions as decode_actions
from .grover import grover_circuit as grover_circuit
from .running import Request as Request
from .running import Runner as Runner
