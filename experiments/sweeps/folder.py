"""A sweep's folder, in which it replaces only what it wrote itself."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import filelock

from classical.errors import InputError, option
from classical.storage import holds_record, reserved, staged_folder, write_text
from qcircuits.hardware.folders import refuse_journal

from ..console import tell
from ..runs.result import RUN, load_run
from .digests import digest_of

JOURNAL = "tasks.jsonl"
OUTPUTS = ("run.json", "run.npz", "report.html", "results.csv", "summary.csv", "timings.csv", "curves.csv")
LOCK = ".lock"
OUTPUT_DIGESTS = ".outputs.json"
"""The digests of the outputs that the sweep has written."""


def is_output(file: Path, folder: Path | None) -> bool:
    """Whether a sweep in `folder` writes this file."""
    if folder is None or not file.resolve().is_relative_to(folder.resolve()):
        return False
    inside = file.resolve().relative_to(folder.resolve())
    return str(inside) in (JOURNAL, *OUTPUTS) or inside.parts[:1] == ("hardware",)


def refuse_other_work(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder in which the sweep would replace one of its `inputs`, or a user's file."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{option('out')} needs a folder, but {nearest} is a file.")
    refuse_journal(folder)
    for file in inputs:
        if is_output(file, folder):
            raise InputError(f"The sweep reads {file}, and would also write there. Choose a new folder.")
    if not (folder / JOURNAL).exists():
        taken = [name for name in (*OUTPUTS, OUTPUT_DIGESTS) if (folder / name).exists()]
        if taken or ((folder / LOCK).exists() and (folder / LOCK).stat().st_size):
            raise InputError(f"{folder} already holds {[*taken, LOCK][0]}. Choose a new folder.")
    elif (written := _written(folder)) is not None:
        for name in OUTPUTS:
            if (folder / name).exists() and digest_of(folder / name) not in written:
                raise InputError(
                    f"{folder} already holds {name}, which the sweep did not write, or which was edited. "
                    "Rename that file, and run the same command again."
                )


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other sweeps and other commands out."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"Another sweep is running in {folder}. Wait for it, or choose a new folder."
        ) from None
    with lock, reserved(folder):
        yield


def replace_outputs(folder: Path, save: Callable[[Path], object]) -> None:
    """Put what `save` writes into an empty folder in place of the sweep's earlier outputs."""
    fault = None
    with staged_folder(folder, last=f"{RUN}.json") as staging:
        try:
            save(staging)
        except Exception as error:  # A fault in a drawing must not cost the tables.
            fault = error
        refuse_other_work(folder)
        if _written(folder) is None:
            _copy_outputs(folder)
        # Old and new, because an interruption may leave some of each.
        digests = {digest_of(place / name) for place in (folder, staging) for name in OUTPUTS}
        write_text(folder / OUTPUT_DIGESTS, json.dumps(sorted(filter(None, digests))))
    if fault is not None:
        raise fault


def _written(folder: Path) -> set[str] | None:
    """None where a finished sweep left no digests, so that nobody can tell whether its files were edited."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        return set(json.loads((folder / OUTPUT_DIGESTS).read_bytes()))
    with contextlib.suppress(InputError):
        if holds_record(folder, RUN) and "grid" in load_run(folder).fields.get("settings", {}):
            return None
    return set()


def _copy_outputs(folder: Path) -> None:
    copies = Path(tempfile.mkdtemp(prefix="earlier-", dir=folder))
    for name in OUTPUTS:
        if (folder / name).is_file():
            shutil.copy2(folder / name, copies)
    tell(f"The sweep's earlier tables and report are kept in {folder / copies.name}.")
