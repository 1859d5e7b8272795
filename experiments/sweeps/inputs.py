"""The users' files that tasks read. They travel with the sweep, because workers may share no disk with it."""

import ast
import contextlib
import glob
import hashlib
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from classical.errors import InputError
from classical.files import read_text

from .folder import is_output

MAX_INPUT_BYTES = 200_000_000
SAVED_RUN_SUFFIXES = (".json", ".npz")


class Inputs:
    """Reads each file once, under its name as seen from `folder`, where the sweep's own file lies.

    `out` is the folder of the sweep's outputs, which no pattern takes for inputs.
    """

    def __init__(self, folder: Path, out: Path | None = None) -> None:
        self._out = out
        self.folder = Path(os.path.abspath(folder))  # noqa: PTH100  (Links keep their names.)
        self.contents: dict[str, bytes] = {}
        self._digests: dict[str, str] = {}
        self._digests_by_text: dict[str, dict[str, str]] = {}

    @property
    def files(self) -> list[Path]:
        """The paths of the files that have been read."""
        return [self.folder / name for name in self.contents]

    def left_in_place(self) -> list[Path]:
        """The files that the inputs name by an absolute path, and those that these name in turn."""
        found: set[Path] = set()
        waiting = self.files
        while waiting:
            file = waiting.pop()
            texts = _texts_in(file)
            folders = [Path(text) for text in texts if Path(text).is_absolute() and os.path.isdir(text)]  # noqa: PTH112
            places = [(text, file.parent) for text in texts]
            places += [(text.lstrip("/"), folder) for text in texts for folder in folders]
            new = {Path(os.path.normpath(each)) for place in places for each in _files_named(*place)} - found
            found |= new
            waiting += new
        return sorted(found - {Path(os.path.normpath(file)) for file in self.files})

    def portable(self, value: Any) -> Any:
        """The value, with each absolute path to an input made relative."""
        if isinstance(value, list):
            return [self.portable(item) for item in value]
        if isinstance(value, str):
            for part in _parts(value):
                if Path(part).is_absolute() and os.path.exists(part):  # noqa: PTH110  (It never raises.)
                    return value.replace(part, self._name(Path(part)))
        return value

    def named_in(self, values: Iterable[Any]) -> dict[str, str]:
        """The digest of each file that these values name, and of the files that those name or import."""
        digests: dict[str, str] = {}
        for text in _strings(list(values)):
            if text not in self._digests_by_text:
                self._digests_by_text[text] = self._add(_files_named(text, self.folder))
            digests |= self._digests_by_text[text]
        return digests

    def required(self, option: str, path: Path) -> dict[str, str]:
        """The same for a path that must exist. A folder is a saved run."""
        place = self.folder / path
        if place.is_dir():
            return self._add(file for file in place.iterdir() if file.suffix in SAVED_RUN_SUFFIXES)
        if not place.is_file():
            raise InputError(f"{option} names {path}, which is not in {self.folder}. Paths start from there.")
        return self._add([place])

    def matching(self, pattern: str) -> dict[str, str]:
        """The same for an entry of `files`: a name, a pattern such as data/*.csv, or a whole folder."""
        places = [self.folder / name for name in glob.glob(pattern, root_dir=self.folder, recursive=True)]  # noqa: PTH207
        if not places:
            raise InputError(f"files lists {pattern!r}, which matches nothing in {self.folder}.")
        inside = [file for place in places for file in place.rglob("*") if not _is_private(file, place)]
        named = self.folder / pattern
        files = (file for file in places + inside if file.is_file())
        return self._add(file for file in files if file == named or not is_output(file, self._out))

    def _add(self, files: Iterable[Path]) -> dict[str, str]:
        """Read these files and all that they refer to, and give the digest of each by its name."""
        digests: dict[str, str] = {}
        waiting = list(files)
        while waiting:
            file = waiting.pop()
            if (name := self._name(file)) not in digests:
                digests[name] = self._digests.get(name) or self._read(name, file)
                waiting += _references(file)
        return digests

    def _read(self, name: str, file: Path) -> str:
        if file.stat().st_size + sum(map(len, self.contents.values())) > MAX_INPUT_BYTES:
            raise InputError(
                f"With {name}, the sweep's input files pass the limit of {MAX_INPUT_BYTES:,} bytes. "
                "Split the sweep."
            )
        self.contents[name] = file.read_bytes()
        return self._digests.setdefault(name, hashlib.sha256(self.contents[name]).hexdigest())

    def _name(self, file: Path) -> str:
        try:
            return Path(os.path.relpath(file, self.folder)).as_posix()
        except ValueError:
            raise InputError(
                f"{file} is on another drive than the sweep. Copy it to {self.folder}."
            ) from None


def unpack(contents: Mapping[str, bytes], root: Path) -> Path:
    """Lay the files out below `root`, and return the folder to work in. Names may start with `..`."""
    depth = max((PurePosixPath(name).parts.count("..") for name in contents), default=0)
    folder = root.joinpath(*["sweep"] * (depth + 1))
    folder.mkdir(parents=True)
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _parts(text: str) -> list[str]:
    """Where a file's name may stand: in FILE, FILE:OBJECT or KEY=FILE."""
    return [part for part in (text, text.rpartition(":")[0], text.partition("=")[2].strip('" ')) if part]


def _files_named(text: str, folder: Path) -> list[Path]:
    files = [folder / part for part in _parts(text) if os.path.isfile(folder / part)]  # noqa: PTH113
    return files + _module_files(text.rpartition(":")[0], folder)


def _module_files(module: str, folder: Path) -> list[Path]:
    """The source of a module or a whole package, if it lies in the folder."""
    top, _, rest = module.partition(".")
    if not top.isidentifier():
        return []
    if (folder / top / "__init__.py").is_file():
        return sorted((folder / top).rglob("*.py"))
    if rest:
        return _module_files(rest, folder / top)
    return [folder / f"{top}.py"] if os.path.isfile(folder / f"{top}.py") else []  # noqa: PTH113


def _texts_in(file: Path) -> list[str]:
    """The strings of a TOML file, or the strings and imports of a Python file."""
    texts: list[str] = []
    # The task that reads a broken file reports it.
    with contextlib.suppress(ValueError, SyntaxError, RecursionError):
        if file.suffix.lower() == ".toml":
            texts += _strings(tomllib.loads(read_text(file)))
        elif file.suffix.lower() == ".py":
            texts += [text for node in ast.walk(ast.parse(file.read_bytes())) for text in _mentions(node)]
    return texts


def _references(file: Path) -> list[Path]:
    """The files that it names by a relative path, or imports."""
    relative = {
        text for text in _texts_in(file) if not any(Path(part).is_absolute() for part in _parts(text))
    }
    named = (found for text in relative for found in _files_named(text, file.parent))
    return [found for found in named if not _is_private(found, file.parent)]


def _is_private(file: Path, folder: Path) -> bool:
    """Hidden files, such as .env, may hold credentials. They travel only if the sweep itself names them."""
    parts = file.relative_to(folder).parts
    return any(part == "__pycache__" or (part.startswith(".") and part != "..") for part in parts)


def _mentions(node: ast.AST) -> list[str]:
    """A string in the code, or an import written as `module:`."""
    if isinstance(node, ast.Import):
        return [f"{alias.name}:" for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}:", *(f"{node.module}.{alias.name}:" for alias in node.names)]
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []
