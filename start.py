"""Set up a virtual environment in .venv, then run qagents or its tests in it.

python3 start.py demo          any qagents command, with its options
python3 start.py test          the tests; further words go to pytest
python3 start.py reference     builds the API reference in build/reference
"""

import hashlib
import os
import pkgutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PACKAGES = {"experiments": "qagents", "qcircuits": "qcircuits", "classical": "classical"}


def install(requirement: str) -> None:
    """Install once, and again when the dependencies change."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + requirement.encode()).hexdigest()
    stamp = ENVIRONMENT / f"installed-{digest[:16]}"
    if stamp.exists():
        return
    print(f"Installing qagents in {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    if not PYTHON.with_stem("pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", requirement]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: pip gives the reason above.")
    stamp.touch()


def modules() -> list[str]:
    """The packages, and the modules that pdoc would pass over because their package lists its exports."""
    names = list(PACKAGES.values())
    for folder, package in PACKAGES.items():
        for listing in sorted((ROOT / folder).rglob("__init__.py")):
            exports = "".join(file.read_text("utf-8") for file in listing.parent.glob("__init__.py*"))
            prefix = ".".join([package, *listing.parent.relative_to(ROOT / folder).parts])
            for _, name, _ in pkgutil.iter_modules([str(listing.parent)]):
                is_exported = f'"{name}"' in exports or f"from . import {name} " in exports
                if "__all__" in exports and not is_exported and not name.startswith("_"):
                    names.append(f"{prefix}.{name}")
    return names


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"qagents needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if words[:1] == ["test"]:
        install(".[test]")
        return subprocess.call([str(PYTHON), "-m", "pytest", "-q", "-n", "auto", *words[1:]], cwd=ROOT)
    if words == ["reference"]:
        install(".[test]")
        pdoc = [str(PYTHON), "-m", "pdoc", "--docformat", "google", "--output-directory", "build/reference"]
        return subprocess.call([*pdoc, *modules()], cwd=ROOT)
    install(".")
    return subprocess.call([str(PYTHON), "-m", "qagents", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
