"""Files and checks that the tests of sweeps share."""

import csv
import json
import shutil
from pathlib import Path

import qagents
from qagents.runs import Result

AMPLIFY = """
command = "amplify"
seeds = {seeds}
[options]
actions = 4
marked = [0, 3]
shots = 100
[grid]
probability = {probabilities}
backend = {backends}
"""
REAL_REPORT = Result.report
JOURNAL = Path("run/tasks.jsonl")
SWEEP = "sweep s.toml --out run --workers 1"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def amplify_file(seeds=3, probabilities=(0.6, 0.9), backends=("aer",)):
    text = AMPLIFY.format(seeds=seeds, probabilities=list(probabilities), backends=list(backends))
    return write("sweep.toml", text)


def game_sweep(seeds, top=""):
    """The sweep that wrote saved/game-sweep-1, with two seeds."""
    Path("duel.toml").write_bytes(b"[payoffs]\nCC = [4, 1]\nCD = [0, 7]\nDC = [6, -2]\nDD = [1, 2]\n")
    options = 'game = "duel.toml"\nplay = ["Q", "D"]\nbackend = "exact"'
    Path("s.toml").write_text(
        f'command = "game"\nseeds = {seeds}\n{top}\n[options]\n{options}\n[grid]\ngamma = [0.5]'
    )


def first_release_journal():
    shutil.copytree(Path(__file__).parents[1] / "saved/game-sweep-1", "run")
    return [json.loads(line) for line in JOURNAL.read_text().splitlines()[1:]]


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_each_row_is_its_own_run(found):
    for row in found:
        settings = {
            "probability": float(row["probability"]),
            "backend": row["backend"],
            "seed": int(row["seed"]),
        }
        alone = qagents.amplify(4, [0, 3], shots=100, **settings)
        assert [int(row[f"counts.{action}"]) for action in range(4)] == alone.counts.tolist()
