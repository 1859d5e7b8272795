from .running import Request as Request
from .running import Runner as Runner
