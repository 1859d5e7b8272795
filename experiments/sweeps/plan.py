"""From a sweep's file to its tasks. Every option is checked here, before any task_digest."""

import hashlib
import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from classical.arguments import path_of
from classical.checks import resolve_seed, whole_number
from classical.errors import InputError
from classical.files import TomlModel, read_toml
from classical.storage import PathLike, plain_data
from qcircuits.hardware import is_hardware

from .inputs import Inputs
from .options import Options, SweptCommand, describe

MAX_TASKS = 100_000
SEED_RANGE = 2**31


class HardwareTable(TomlModel):
    """The file's table `[hardware]`. `budget` is in QPU seconds."""

    budget: pydantic.StrictFloat | None = None
    instance: str | None = None
    dynamical_decoupling: bool = False
    twirling: bool = False


class SweepFile(TomlModel):
    """The keys of a sweep's TOML file, which docs/sweeps.md describes."""

    command: str
    seeds: pydantic.StrictInt | list[pydantic.StrictInt] = 1
    seed: pydantic.StrictInt = 0
    metrics: Sequence[str] = ()
    files: Sequence[str] = ()
    keep: bool = False
    options: dict[str, Any] = pydantic.Field(default_factory=dict)
    grid: dict[str, Any] = pydantic.Field(default_factory=dict)
    hardware: HardwareTable = HardwareTable()

    @property
    def keys(self) -> list[str]:
        """The options' names, as they are written."""
        return [*self.options, *self.grid]


@dataclass(frozen=True)
class Task:
    """One run of the command: a point of the grid, with one seed."""

    key: str
    """A digest of all that decides the result: the command, its options, the files' contents and the seed."""
    point: int
    """Its index in the plan's `points`."""
    options: Options
    seed: int
    device: str | None
    """The IBM device that it runs on, if any."""


@dataclass(frozen=True)
class Plan:
    """A checked sweep: the grid's `axes` by option, its points, and a task for each point and seed."""

    file: SweepFile
    command: SweptCommand
    axes: Mapping[str, Sequence[Any]]
    points: Sequence[Options]
    """Each combination of the axes' values."""
    tasks: Sequence[Task]
    inputs: Inputs

    @property
    def seeds_per_point(self) -> int:
        """How many tasks each point has. They are consecutive in `tasks`."""
        return len(self.tasks) // len(self.points)


def read_plan(source: PathLike | Mapping[str, Any], seed: int | None = None, out: Path | None = None) -> Plan:
    """The plan of a TOML file, or of a mapping with the same keys. `seed` replaces the file's."""
    if isinstance(source, Mapping):
        file, folder, name = _validated(source), Path(), "The sweep"
    else:
        path = path_of("file, unless it is a mapping,", source)
        file, folder, name = read_toml(path, SweepFile), path.parent, str(source)
    if seed is not None:
        file = file.model_copy(update={"seed": resolve_seed(seed)})
    try:
        return _plan(file, Inputs(folder, out))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _validated(document: Mapping[str, Any]) -> SweepFile:
    try:
        return SweepFile.model_validate(plain_data(document))
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"The sweep's key {fault['loc'][0]} is not valid. {fault['msg']}. "
            f"The keys are {', '.join(SweepFile.model_fields)}."
        ) from None


def _plan(file: SweepFile, inputs: Inputs) -> Plan:
    command = SweptCommand(file.command, file.keys)
    fixed, axes = _by_option(command, file.options), _by_option(command, file.grid)
    _check_axes(axes, fixed)
    _check_size(file, math.prod(map(len, axes.values())))
    listed = {name: digest for entry in file.files for name, digest in inputs.matching(entry).items()}
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    tasks, seen = [], set()
    for number, point in enumerate(points):
        options = {name: inputs.portable(value) for name, value in sorted((fixed | point).items())}
        arguments = command.arguments(options)
        digests = listed | inputs.named_in(options.values())
        for name, path in arguments.items():
            if isinstance(path, Path):
                digests |= inputs.required(name, path)
        identity = _digest(command.name, options)
        if (parsed := _digest(plain_data(arguments))) in seen:
            raise InputError(f"[grid] gives the same task twice: {describe(point)}. List each value once.")
        seen.add(parsed)
        device = arguments["backend"] if is_hardware(arguments.get("backend")) else None
        task_digest = _digest(identity, digests, file.keep)
        tasks += [
            Task(f"{task_digest}-{seed}", number, options, seed, device) for seed in _seeds(file, identity)
        ]
    if len(devices := {task.device for task in tasks if task.device}) > 1:
        raise InputError(
            f"A sweep uses one IBM device, not {' and '.join(sorted(devices))}. Split the sweep."
        )
    return Plan(file, command, axes, points, tasks, inputs)


def _by_option(command: SweptCommand, table: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key in SweepFile.model_fields and key != "seed":
            raise InputError(f"{key} belongs to the whole sweep. Move it above every [table].")
        entries = {key: value}
        if isinstance(value, dict):
            entries = {f"{key}.{inner}": item for inner, item in value.items()}
        for entry, item in entries.items():
            if (name := command.option_name(entry)) in values:
                raise InputError(f"{name} is given twice. Keep one.")
            try:
                json.dumps(item, allow_nan=False)
            except (TypeError, ValueError):
                raise InputError(
                    f"{name} = {item} is not valid. Use finite numbers, or quoted text."
                ) from None
            values[name] = item
    return values


def _check_axes(axes: Mapping[str, Any], fixed: Options) -> None:
    for name, values in axes.items():
        if name in fixed:
            raise InputError(f"{name} is in both [options] and [grid]. Keep one.")
        if not (isinstance(values, list) and values):
            raise InputError(
                f"In [grid], {name} must be a list of one or more values, not {values!r}. "
                "A single value goes in [options]."
            )


def _check_size(file: SweepFile, points: int) -> None:
    if isinstance(file.seeds, int):
        count = whole_number("seeds", file.seeds, 1)
    else:
        count = len({whole_number("Each of seeds", seed, 0, 2**63 - 1) for seed in file.seeds})
        if not 0 < count == len(file.seeds):
            raise InputError(f"seeds must list one or more different seeds, not {file.seeds}.")
    if points * count > MAX_TASKS:
        raise InputError(
            f"{points:,} points of the grid with {count:,} seeds each are {points * count:,} tasks, and the "
            f"limit is {MAX_TASKS:,}. Split the sweep."
        )


def _seeds(file: SweepFile, identity: str) -> list[int]:
    """They depend on the point's own options alone, so a larger grid keeps the seeds of a smaller one."""
    if not isinstance(file.seeds, int):
        return file.seeds
    first = int(_digest(identity, file.seed), 16)
    return [(first + repeat) % SEED_RANGE for repeat in range(file.seeds)]


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]
