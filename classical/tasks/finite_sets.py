"""Finite sets of observations or actions, whose members are numbered from 0.

Each set has a `size`, an `index` for each member, and a `member` for each index. `index` raises one of
`NOT_A_MEMBER` for anything else. Unlike Gymnasium's spaces, these are plain data, which an agent can save.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

NOT_A_MEMBER = (TypeError, ValueError, LookupError, OverflowError)
MAX_COUNT = 10**18
"""Sizes are counted no further. That of an image would have thousands of digits."""


@dataclass(frozen=True)
class Integers:
    """Arrays whose entry i is one of `sizes[i]` integers from `starts[i]`. With no `shape`, a plain int."""

    sizes: tuple[int, ...]
    starts: tuple[int, ...]
    shape: tuple[int, ...] | None = None
    dtype: str = "int64"

    @property
    def size(self) -> int:
        """How many members there are."""
        return _product(self.sizes)

    def index(self, member: Any) -> int:
        """The member's number."""
        if type(member) is int and self.shape is None and 0 <= member - self.starts[0] < self.sizes[0]:
            return member - self.starts[0]
        index = 0
        for value, size, start in zip(entries(member), self.sizes, self.starts, strict=True):
            if value != int(value) or not 0 <= int(value) - start < size:
                raise ValueError
            index = index * size + int(value) - start
        return index

    def member(self, index: int) -> Any:
        """The member with this number."""
        if self.shape is None:
            return index + self.starts[0]
        values = [digit + start for digit, start in zip(_digits(index, self.sizes), self.starts, strict=True)]
        return np.array(values, self.dtype).reshape(self.shape)

    def __str__(self) -> str:
        ranges = zip(self.sizes, self.starts, strict=True)
        return " × ".join(f"{start}…{start + size - 1}" for size, start in ranges)


@dataclass(frozen=True)
class Bins:
    """Arrays whose entry i lies in one of `sizes[i]` equal bins from `lows[i]` to `highs[i]`.

    A value beyond those counts for the nearest bin, and a bin's centre stands for it.
    """

    sizes: tuple[int, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    shape: tuple[int, ...]
    dtype: str

    @property
    def size(self) -> int:
        """How many combinations of bins there are."""
        return _product(self.sizes)

    def index(self, member: Any) -> int:
        """The number of the bins in which the array lies."""
        index = 0
        for value, size, low, high in zip(entries(member), self.sizes, self.lows, self.highs, strict=True):
            share = (min(max(value, low), high) - low) / ((high - low) or 1)
            index = index * size + min(int(share * size), size - 1)
        return index

    def member(self, index: int) -> Any:
        """The centres of the bins with this number."""
        shares = (np.array(_digits(index, self.sizes)) + 0.5) / self.sizes
        centres = self.lows + shares * np.subtract(self.highs, self.lows)
        is_real = np.issubdtype(self.dtype, np.floating)
        return (centres if is_real else centres.round()).astype(self.dtype).reshape(self.shape)

    def __str__(self) -> str:
        ranges = zip(self.sizes, self.lows, self.highs, strict=True)
        return " × ".join(f"{low:g}…{high:g} in {size} bins" for size, low, high in ranges)


@dataclass(frozen=True)
class Product:
    """A member of each part: as a tuple, or with `keys` as a dictionary. The last part changes fastest."""

    parts: tuple["Finite", ...]
    keys: tuple[Any, ...] | None = None

    @functools.cached_property
    def sizes(self) -> tuple[int, ...]:
        """The size of each part."""
        return tuple(part.size for part in self.parts)

    @property
    def size(self) -> int:
        """How many members there are."""
        return _product(self.sizes)

    def split(self, whole: Any) -> Any:
        """What a tuple or dictionary holds for each part, in order."""
        return whole if self.keys is None else [whole[key] for key in self.keys]

    def index(self, member: Any) -> int:
        """The member's number."""
        index = 0
        for value, size, part in zip(self.split(member), self.sizes, self.parts, strict=True):
            index = index * size + part.index(value)
        return index

    def member(self, index: int) -> Any:
        """The member with this number."""
        values = [
            part.member(digit) for part, digit in zip(self.parts, _digits(index, self.sizes), strict=True)
        ]
        return tuple(values) if self.keys is None else dict(zip(self.keys, values, strict=True))

    def __str__(self) -> str:
        if self.keys is None:
            return " × ".join(map(str, self.parts))
        return " × ".join(f"{key} ({part})" for key, part in zip(self.keys, self.parts, strict=True))


@dataclass(frozen=True)
class Union:
    """A part's place and a member of that part, as in Gymnasium's `OneOf`. The first part comes first."""

    parts: tuple["Finite", ...]

    @functools.cached_property
    def _firsts(self) -> list[int]:
        return [0, *itertools.accumulate(part.size for part in self.parts)]

    @property
    def size(self) -> int:
        """How many members there are."""
        return min(self._firsts[-1], MAX_COUNT)

    def index(self, member: Any) -> int:
        """The member's number."""
        place, value = member
        if place < 0:
            raise ValueError
        return int(self._firsts[place]) + int(self.parts[place].index(value))

    def member(self, index: int) -> Any:
        """The member with this number."""
        place = int(np.searchsorted(self._firsts, index, side="right")) - 1
        return place, self.parts[place].member(index - self._firsts[place])

    def __str__(self) -> str:
        return "(" + " or ".join(map(str, self.parts)) + ")"


@dataclass(frozen=True)
class Strings:
    """Texts of `shortest` to `longest` of the `characters`. Shorter ones come first."""

    characters: str
    shortest: int
    longest: int

    @functools.cached_property
    def _by_length(self) -> Union:
        base, lengths = len(self.characters), range(self.shortest, self.longest + 1)
        return Union(tuple(Integers((base,) * length, (0,) * length, (length,)) for length in lengths))

    @property
    def size(self) -> int:
        """How many members there are."""
        is_too_many = self.longest * math.log(max(len(self.characters), 2)) > math.log(MAX_COUNT)
        return MAX_COUNT if is_too_many else self._by_length.size

    def index(self, member: Any) -> int:
        """The member's number."""
        return self._by_length.index((len(member) - self.shortest, list(map(self.characters.index, member))))

    def member(self, index: int) -> Any:
        """The member with this number."""
        return "".join(self.characters[digit] for digit in self._by_length.member(index)[1])

    def __str__(self) -> str:
        return f"{self.shortest}…{self.longest} characters of {self.characters!r}"


Finite: TypeAlias = Integers | Bins | Product | Union | Strings


def entries(nested: Any) -> list[Any]:
    """The numbers in an array, or in nested tuples and lists of arrays."""
    if isinstance(nested, np.ndarray):
        return nested.ravel().tolist()
    if isinstance(nested, tuple | list):
        return [value for part in nested for value in entries(part)]
    return [nested]


def _product(sizes: Iterable[int]) -> int:
    return functools.reduce(lambda total, size: min(total * size, MAX_COUNT), sizes, 1)


def _digits(index: int, sizes: Sequence[int]) -> list[int]:
    """The digits of `index` in this mixed radix, with the most significant first."""
    digits = []
    for size in reversed(sizes):
        index, digit = divmod(index, size)
        digits.append(digit)
    return digits[::-1]
