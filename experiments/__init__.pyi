from .errors import InputError as InputError
from .errors import RunError as RunError
from .runs import Result as Result
