"""`course init` writes notebooks, and replaces nothing."""

import sys
from pathlib import Path

from submissions import hand_in


def test_init_never_replaces_work(cli):
    first, *others = map(Path, cli("course init mine --student s1 --json").json["notebooks"])
    assert len(others) == 8
    first.write_text("my work")
    answers = hand_in("mine/submission.json", "s1").read_bytes()
    assert cli("course init mine --student s1 --solutions").status == 2
    others[0].unlink()
    assert "another ID" in cli("course init mine --student s2").err
    assert cli("course init mine --student s1 --json").json["notebooks"] == [str(others[0])]
    assert (first.read_text(), Path("mine/submission.json").read_bytes()) == ("my work", answers)


def test_init_without_the_extra_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupytext", None)
    assert ".[course]" in cli("course init mine --student s1").err
    assert not Path("mine").exists()
