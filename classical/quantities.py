"""Numbers as people type them in an option."""

import math
import re

from .checks import real_number
from .errors import InputError, option

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_QUANTITY = re.compile(rf"([-+]?)({_DECIMAL})?(\*?(?:pi|π))?(?:/({_DECIMAL}))?")


def quantity(name: str, value: float | str) -> float:
    """A finite number, or text such as `0.7`, `1/3` or `3pi/8`."""
    return real_number(name, _parsed(name, value) if isinstance(value, str) else value)


def _parsed(name: str, text: str) -> float:
    match = _QUANTITY.fullmatch(text.strip().lower().replace("\u2212", "-").replace(" pi", "pi"))
    if not match or not (match[2] or match[3]) or (match[4] and float(match[4]) == 0):
        raise InputError(f"{option(name)} must be a number such as 0.7, 1/3 or 3pi/8, not {text!r}.")
    sign, factor, pi, divisor = match.groups()
    return float(sign + (factor or "1")) * (math.pi if pi else 1) / float(divisor or 1)
