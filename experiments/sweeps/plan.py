"""From a sweep's file to its tasks. Every option is checked here, before any task runs."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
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
from .objects import Objects
from .options import Options, SweptCommand, describe

MAX_TASKS = 100_000
SEED_RANGE = 2**31
CASES, LABEL = "cases", "label"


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
    cases: list[dict[str, Any]] = pydantic.Field(default_factory=list)
    optimum: pydantic.FiniteFloat | None = None
    hardware: HardwareTable = HardwareTable()

    @property
    def keys(self) -> list[str]:
        """The options' names, as they are written."""
        return list(dict.fromkeys(itertools.chain(self.options, self.grid, *self.cases)))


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
    """A checked sweep: its axes, its points, and a task for each point and seed."""

    file: SweepFile
    command: SweptCommand
    axes: Mapping[str, Sequence[Any]]
    """The names of the `cases`, if there are any, and the grid's values by option."""
    points: Sequence[Options]
    """For each combination of the axes' values, the value of each option that varies, or None if unset."""
    tasks: Sequence[Task]
    inputs: Inputs

    @property
    def columns(self) -> list[str]:
        """The names that tell the points apart."""
        return list(self.points[0])

    @property
    def names(self) -> list[str]:
        """Each point in words."""
        return [point_name(self.axes, values) for values in itertools.product(*self.axes.values())]

    @property
    def seeds_per_point(self) -> int:
        """How many tasks each point has. They are consecutive in `tasks`."""
        return len(self.tasks) // len(self.points)


def point_name(axes: Iterable[str], values: Iterable[Any]) -> str:
    """Such as "noisy, rule = paper", from a value on each of these axes."""
    pairs = zip(axes, values, strict=True)
    return ", ".join(value if axis == CASES else describe({axis: value}) for axis, value in pairs)


def read_plan(source: PathLike | Mapping[str, Any], seed: int | None = None, out: Path | None = None) -> Plan:
    """The plan of a TOML file, or of a mapping with the same keys. `seed` replaces the file's."""
    objects = Objects()
    if isinstance(source, Mapping):
        file, folder, name = _validated(objects.referenced(source)), Path(), "The sweep"
    else:
        path = path_of("file, unless it is a mapping,", source)
        file, folder, name = read_toml(path, SweepFile), path.parent, str(source)
    if seed is not None:
        file = file.model_copy(update={"seed": resolve_seed(seed)})
    try:
        return _plan(file, Inputs(folder, out), objects)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _validated(document: Mapping[str, Any]) -> SweepFile:
    try:
        return SweepFile.model_validate(document)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"The sweep's key {fault['loc'][0]} is not valid. {fault['msg']}. "
            f"The keys are {', '.join(SweepFile.model_fields)}."
        ) from None


def _plan(file: SweepFile, inputs: Inputs, objects: Objects) -> Plan:
    command = SweptCommand(file.command, file.keys, objects)
    fixed, axes = _by_option(command, file.options), _by_option(command, file.grid)
    cases = [_case(command, table, axes) for table in file.cases] or [{}]
    _check_axes(axes, fixed)
    _check_size(file, len(cases) * math.prod(map(len, axes.values())))
    listed = {name: digest for entry in file.files for name, digest in inputs.matching(entry).items()}
    grid = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    points = [case | point for case in cases for point in grid]
    tasks, seen = [], set()
    for number, point in enumerate(points):
        given = sorted((fixed | point).items())
        options = {name: inputs.portable(value) for name, value in given if name != LABEL}
        arguments = command.arguments(options)
        digests = listed | inputs.named_in(options.values())
        for name, path in arguments.items():
            if isinstance(path, Path):
                digests |= inputs.required(name, path)
        identity = _digest(command.name, options)
        if (parsed := _digest(plain_data(arguments))) in seen:
            source = "[[cases]]" if file.cases else "[grid]"
            raise InputError(f"{source} gives the same task twice: {describe(point)}. List each value once.")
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
    columns = sorted(dict.fromkeys(itertools.chain(*cases, axes)), key=lambda name: name != LABEL)
    points = [
        {name: objects.labelled(point.get(name, fixed.get(name))) for name in columns} for point in points
    ]
    axes = {name: list(map(objects.labelled, values)) for name, values in axes.items()}
    if file.cases:
        axes = {CASES: [_case_name(case, objects) for case in cases], **axes}
    return Plan(file, command, axes, points, tasks, inputs)


def _case(command: SweptCommand, table: Mapping[str, Any], axes: Mapping[str, Any]) -> dict[str, Any]:
    """One table of `[[cases]]`: its label, if it has one, and its options."""
    options = _by_option(command, {key: value for key, value in table.items() if key != LABEL})
    if shared := [name for name in options if name in axes]:
        raise InputError(f"{shared[0]} is in both [[cases]] and [grid]. Keep one.")
    return {LABEL: str(table[LABEL]), **options} if LABEL in table else options


def _case_name(case: Options, objects: Objects) -> str:
    options = {name: objects.labelled(value) for name, value in case.items()}
    return case.get(LABEL) or describe(options) or "[options] alone"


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
