"""Saved records: `KIND.json` beside `KIND.npz`, versioned, written atomically, never overwritten."""

import json
import math
import os
import secrets
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arguments import path_of
from .errors import InputError

PathLike = str | os.PathLike[str]
RESULT_KINDS = ("run", "agent", "policy")
RESULT_FILES = ("report.html", *(f"{kind}.{suffix}" for kind in RESULT_KINDS for suffix in ("json", "npz")))
RESERVATION = ".reserved"


class Record(NamedTuple):
    """A saved record: its format's `version`, the `fields` of its JSON file, and its `arrays`."""

    version: int
    fields: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def plain_data(value: Any) -> Any:
    """`value` in the types of strict JSON. NaN and infinities become null."""
    if isinstance(value, np.ndarray | np.generic):
        is_clean = value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if is_clean else plain_data(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain_data(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, complex):
        return [value.real, value.imag]
    return value if value is None or isinstance(value, str | int) else str(value)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A binary file that appears under `path` only once it is whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_file(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


@contextmanager
def staged_folder(folder: PathLike, last: str, *, may_replace: bool = True) -> Iterator[Path]:
    """A place for files that move into `folder` once all are written, the one named `last` at the end."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as name:
        yield (staging := Path(name))
        files = [path.relative_to(staging) for path in staging.rglob("*") if path.is_file()]
        if not may_replace:
            refuse_results(folder, map(str, files))
        for path in sorted(files, key=lambda path: path == Path(last)):
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            (staging / path).replace(Path(folder, path))


def holds_record(folder: PathLike, kind: str) -> bool:
    """Whether a whole record of this kind is in the folder."""
    return Path(folder, f"{kind}.json").exists()


def refuse_occupied(folder: PathLike, kind: str) -> None:
    """Refuse a folder that holds a record of this kind."""
    if holds_record(folder, kind):
        raise InputError(f"{folder} already holds a saved {kind}. Choose a new folder.")


def refuse_results(folder: PathLike, other_files: Iterable[str] = ()) -> None:
    """Refuse a folder with anything that saving a run there could replace."""
    path_of("folder", folder)
    if os.path.lexists(folder) and not Path(folder).is_dir():
        raise InputError(f"A run is saved in a folder, but {folder} is a file. Choose a new folder.")
    for kind in RESULT_KINDS:
        refuse_occupied(folder, kind)
    for name in (*RESULT_FILES, *other_files):
        if os.path.lexists(Path(folder, name)):
            raise InputError(f"{folder} already holds {name}, which would be replaced. Choose a new folder.")


@contextmanager
def reserved(folder: PathLike) -> Iterator[None]:
    """Keep other runs out of a folder. If nothing is saved there, no trace of it is left."""
    import filelock

    place = Path(folder).resolve()
    new_folders = [each for each in (place, *place.parents) if not each.exists()]
    place.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(place / RESERVATION, blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another run is going to save in {folder}. Choose a new folder.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            if lock.lock_counter == 1:
                (place / RESERVATION).unlink()
        lock.release()
        with suppress(OSError):
            for each in new_folders:
                each.rmdir()


def save_record(
    folder: PathLike, kind: str, version: int, fields: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write the arrays, then the JSON file, whose presence says that the record is whole."""
    refuse_occupied(folder, kind)
    with atomic_file(Path(folder, f"{kind}.npz")) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    document = {"format": f"qagents-{kind}", "format_version": version, **plain_data(fields)}
    write_text(Path(folder, f"{kind}.json"), json.dumps(document, indent=1, ensure_ascii=False) + "\n")


def load_record(folder: PathLike, kind: str, newest_version: int) -> Record:
    """Read what `save_record` wrote, in any format version up to `newest_version`."""
    if not holds_record(folder, kind):
        raise InputError(f"{folder} holds no saved {kind}: it has no {kind}.json. Check the folder's name.")
    with reading_record(folder, kind):
        fields = json.loads(Path(folder, f"{kind}.json").read_bytes())
        if fields.pop("format") != f"qagents-{kind}":
            raise ValueError("another program's format")
        version = fields.pop("format_version")
        if version > newest_version:
            raise InputError(
                f"The {kind} in {folder} has format version {version}, and this release reads up to "
                f"{newest_version}. Upgrade qagents."
            )
        with Path(folder, f"{kind}.npz").open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return Record(version, fields, dict(arrays))


@contextmanager
def reading_record(folder: PathLike, kind: str) -> Iterator[None]:
    """Report a missing field or a broken file met inside the block as a damaged record."""
    broken = (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, EOFError)
    try:
        yield
    except InputError:
        raise
    except (*broken, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"The saved {kind} in {folder} is damaged ({type(error).__name__}: {error}). "
            "Restore it from a copy, or run it again."
        ) from error
