"""A sweep replaces only the files that it wrote."""

from pathlib import Path

import pytest
from sweep_files import SWEEP, amplify_file, first_release_journal, game_sweep, write

from qagents.runs import Result


def test_other_work_is_never_overwritten(cli):
    amplify_file()
    write("mine/results.csv", "mine")
    cli("amplify --actions 2 --marked 0 --probability 1 --backend exact --out single")
    for folder in ("mine", "single"):
        finished = cli("sweep sweep.toml --out", folder)
        assert (finished.status, "already holds" in finished.err) == (2, True)
    assert Path("mine/results.csv").read_text() == "mine"


def test_a_sweep_replaces_only_what_it_wrote(cli):
    first_release_journal()
    game_sweep(2)
    for _ in ("a file of the user's", "an output that the user has edited"):
        with Path("run/results.csv").open("a") as file:
            file.write("my notes")
        assert "Rename that file" in cli(SWEEP).err
        assert Path("run/results.csv").replace("run/mine.csv").read_text().endswith("my notes")
        assert cli(SWEEP).status == 0
    Path("run/.outputs.json").unlink()
    Path("run/summary.csv").write_text("my notes")
    assert cli(SWEEP).status == 0
    assert [path.read_text() for path in Path("run").glob("earlier-*/summary.csv")] == ["my notes"]

    game_sweep(2, 'files = ["run/results.csv"]')
    assert "would also write there" in cli(SWEEP).err
    for name in ("tasks.jsonl", ".lock", "report.html"):
        (mine := Path(f"has{name}", name)).parent.mkdir()
        mine.write_text('{"todo": "shop"}\n')
        assert "already holds" in cli("sweep s.toml --out", mine.parent).err
        assert mine.read_text() == '{"todo": "shop"}\n'


def test_a_fault_in_the_report_costs_no_table(cli, monkeypatch):
    game_sweep(1)
    with monkeypatch.context() as patch:
        patch.setattr(Result, "report", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cli(SWEEP)
    assert "counts.CD" in Path("run/results.csv").read_text()
    assert cli(SWEEP, "--json").json["ran"] == 0
