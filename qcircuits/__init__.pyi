from .assignment.choice import target_choice_angles as target_choice_angles
from .assignment.choice import target_choice_circuit as target_choice_circuit
from .assignment.pairs import pair_angle as pair_angle
from .assignment.pairs import pair_circuit as pair_circuit
from .grover import decode_actions as decode_actions
from .grover import grover_circuit as grover_circuit
from .running import Request as Request
from .running import Runner as Runner
