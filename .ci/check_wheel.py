"""Install the built wheel, without extras, in a new environment, and use it outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORKING = [
    "demo",
    "amplify --actions 5 --marked 3 --probability 0.9 --backend fake_kingston --draw circuit.png",
    "learn Taxi-v4 --episodes 50",
    "game prisoners-dilemma --gamma 0.6 --equilibria",
    "team apart",
    "choose choice.csv",
    "assign --case I --method hungarian --runs 2",
    "sync six",
    "sweep sweep.toml --out swept",
]
NEEDING_AN_EXTRA = {
    "control pendulum": "control",
    "sweep sweep.toml --out clustered --scheduler tcp://127.0.0.1:1": "cluster",
    "course init lessons --student ada": "course",
}
FILES = {
    "choice.csv": "0.5,0.5\n0.5,0.5\n",
    "sweep.toml": 'command = "amplify"\nseeds = 2\n[options]\nactions = 4\nmarked = "1"\nprobability = 0.5\n',
}


def install(folder: Path) -> Path:
    """Build from a copy, so that no leftover of an earlier build gets in. Return the program."""
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
    venv.create(folder / "venv", with_pip=True)
    scripts = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = [scripts / "python", "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
    shutil.rmtree(source)
    subprocess.run([*pip, "install", *folder.glob("qagents-*.whl")], check=True)
    return scripts / "qagents"


def check(program: Path, folder: Path) -> list[str]:
    for name, text in FILES.items():
        (folder / name).write_text(text)
    faults = []
    for command in [*WORKING, *NEEDING_AN_EXTRA]:
        run = subprocess.run(
            [program, *command.split(), "--json"], cwd=folder, capture_output=True, encoding="utf-8"
        )
        if command in NEEDING_AN_EXTRA:
            is_right = run.returncode == 2 and f'pip install ".[{NEEDING_AN_EXTRA[command]}]"' in run.stderr
        else:
            is_right = run.returncode == 0 and isinstance(json.loads(run.stdout), dict)
        print(f"wheel: qagents {command}: {'ok' if is_right else 'FAILED'}", flush=True)
        if not is_right:
            faults.append(f"qagents {command} exited {run.returncode}:\n{run.stderr}")
    return faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(check(install(Path(scratch)), Path(scratch))) or None)
