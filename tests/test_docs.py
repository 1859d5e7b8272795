"""The manual's examples run, its links lead somewhere, and the docstrings' examples give what they show."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

from qagents.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
EXAMPLES = [page for page in PAGES if re.search(r"^```(python|bash)", page.read_text("utf-8"), re.MULTILINE)]
MODULES = [
    ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts]).removesuffix(".__init__")
    for folder, package in (
        ("classical", "classical"),
        ("qcircuits", "qcircuits"),
        ("experiments", "qagents"),
    )
    for path in sorted((ROOT / folder).rglob("*.py"))
    if re.search(r"(?m)^ *>>> (?!.*\+SKIP)", path.read_text("utf-8"))
]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", EXAMPLES, ids=page_name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    """A block with a title is a file. Python blocks share a namespace. `console` blocks are not run."""
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall(page.read_text("utf-8"))
    for _, title, text in blocks:
        if title:
            Path(title).write_text(text, "utf-8")
    namespace = {"__name__": "example"}
    for language, title, text in blocks:
        if language == "python" and not title:
            exec(compile(text, page_name(page), "exec"), namespace)
        elif language == "bash":
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("qagents "):
                    assert main(shlex.split(line, comments=True)[1:]) == 0, (line, capsys.readouterr().err)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted
    assert not failed


def test_the_tutorials_dry_run_is_quoted_and_submits_nothing(ibm, cli):
    text = (ROOT / "docs/tutorial.md").read_text("utf-8")
    (source,) = (code for _, title, code in BLOCK.findall(text) if title == "courier.py")
    Path("courier.py").write_text(source, "utf-8")
    quote = cli(re.search(r"qagents (learn .* --dry-run)", text)[1] + " --json").json
    assert (quote["jobs"], quote["refusal"], ibm.jobs) == (1, None, [])
    assert 0 < quote["qpu_seconds"] < 20
