from .amplification import AmplifyResult as AmplifyResult
from .amplification import amplify as amplify
from .errors import InputError as InputError
from .errors import RunError as RunError
from .runs import Result as Result
from .runs import load_run as load_run
