"""Each study in docs/examples is short, runs as a script, and ends in a figure."""

import runpy
from pathlib import Path

import pytest

STUDIES = sorted((Path(__file__).parent.parent / "docs" / "examples").glob("*.py"))
MAX_LINES = 39


@pytest.mark.parametrize("script", STUDIES, ids=lambda script: script.stem)
def test_a_study_is_short_and_saves_a_figure(script, tmp_path, monkeypatch):
    assert len(script.read_text("utf-8").splitlines()) <= MAX_LINES
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    figures = [file for file in tmp_path.rglob("*") if file.suffix in (".png", ".svg", ".pdf")]
    assert figures
    assert all(file.stat().st_size > 5000 for file in figures)
