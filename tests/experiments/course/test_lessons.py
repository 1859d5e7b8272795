import re
import sys

import ipywidgets
import nbclient
import nbformat
import pytest
from matplotlib import pyplot

from qagents import assign, course
from qagents.course.exercises import LESSONS, exercises_of
from qagents.course.sources import lesson_texts

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


def slider_settings(controls):
    """The starting values, then each control at each of its ends."""
    ends = {name: c if isinstance(c, list) else [c.value, c.min, c.max] for name, c in controls.items()}
    start = {name: values[0] for name, values in ends.items()}
    return [start] + [{**start, name: value} for name, values in ends.items() for value in values[1:]]


@pytest.mark.parametrize("solutions", [True, False], ids=["solved", "blank"])
@pytest.mark.parametrize("lesson", range(1, len(LESSONS) + 1))
def test_every_lesson_runs_to_its_end(lesson, solutions, tmp_path, monkeypatch, capsys):
    path = course.init(tmp_path, student="s1", key="secret-key", solutions=solutions)[lesson - 1]
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert "SOLUTION" not in path.read_text(encoding="utf-8")
    assert "secret-key" not in path.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    if "torch" not in sys.modules:
        monkeypatch.setitem(sys.modules, "torch", None)
    # The real `interact` shows an error in its widget, where no test would see it.
    sliders = []
    monkeypatch.setattr(ipywidgets, "interact", lambda **controls: lambda f: sliders.append((f, controls)))
    namespace = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert max(map(len, cell.source.splitlines())) <= 110
            exec(cell.source, namespace)
            pyplot.close("all")
    assert sliders
    for draw, controls in sliders:
        for setting in slider_settings(controls)[: None if solutions else 1]:
            draw(**setting)
            pyplot.close("all")
    verdict = "right" if solutions else "not answered"
    shown = capsys.readouterr().out
    assert all(f"Exercise {name}: {verdict}." in shown for name in exercises_of([lesson]))
    assert course.grade(tmp_path, key="secret-key", lessons=[lesson]).percent == {"s1": 100 * solutions}


def test_a_lesson_in_a_real_kernel_shows_pictures_sliders_and_feedback(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    path = course.init(tmp_path, student='O\'Neil "Zoë"', solutions=True)[0]
    # After a widget, nbclient sometimes notices a cell's reply only when the timeout wakes it.
    notebook = nbclient.execute(
        nbformat.read(path, 4), cwd=str(tmp_path), timeout=60, extra_arguments=["--log-level=ERROR"]
    )
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in shown) >= 7
    assert sum(": right." in data.get("text/html", "") for data in shown) == len(exercises_of([1]))
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    (outputs,) = [widget["state"]["outputs"] for widget in widgets if widget["model_name"] == "OutputModel"]
    assert ["image/png" in output.get("data", {}) for output in outputs] == [True]
    assert course.grade(tmp_path, lessons=[1]).percent == {'O\'Neil "Zoë"': 100}


def test_lesson_6_counts_the_robots_that_its_picture_shows():
    [word] = re.findall(r"(\w+) robots start in the middle", lesson_texts()["6-entangled-targets"])
    agents = assign(case="I", method="hungarian", runs=1, seed=0).settings["agents"]
    assert (word, agents) == ("five", 5)
