"""The papers' index leads to code and tests that exist, and the tests' folders mirror the source's."""

import ast
import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
INDEX = (ROOT / "docs" / "papers.md").read_text("utf-8").partition("## Glossary")[0]
ROWS = [line for line in INDEX.splitlines() if line.startswith("| ") and "In the paper" not in line]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.split("|")[1].strip())
def test_a_row_of_the_index_names_its_function_and_its_test(row):
    functions = re.findall(r"`((?:classical|qcircuits|qagents)\.[\w.]+)`", row)
    tests = re.findall(r"`(tests/[\w/]+\.py)::(\w+)`", row)
    assert functions
    assert tests
    for name in functions:
        assert pkgutil.resolve_name(name).__doc__
    for file, name in tests:
        assert name in [getattr(node, "name", "") for node in ast.parse((ROOT / file).read_bytes()).body]


def test_each_folder_of_tests_mirrors_one_of_the_source():
    folders = {file.parent.relative_to(ROOT / "tests") for file in (ROOT / "tests").rglob("test_*.py")}
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []
