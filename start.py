"""Set up a virtual environment in .venv, then run qagents or its tests in it.

python3 start.py demo          any qagents command, with its options
python3 start.py test          the tests; further words go to pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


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


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"qagents needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if words[:1] == ["test"]:
        install(".[test]")
        return subprocess.call([str(PYTHON), "-m", "pytest", "-q", "-n", "auto", *words[1:]], cwd=ROOT)
    install(".")
    return subprocess.call([str(PYTHON), "-m", "qagents", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
