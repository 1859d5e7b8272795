import re
import subprocess
import sys
from pathlib import Path

import pytest

from qagents.benchmarks import Measurement


def test_the_demo_writes_one_self_contained_report_and_never_overwrites_one(cli):
    Path("qagents-demo").mkdir()
    run = cli("demo --seed 0 --json").json
    assert run["learning"]["shots_used"] == sum(run["learning"]["steps"])
    assert run["swarm"]["distinct"] == 1
    assert run["sync"]["certified"]
    page = Path("qagents-demo-2/report.html").read_text(encoding="utf-8")
    assert page.count("<h2") == 4
    assert "0.4636 and 0.6847" in page
    assert set(re.findall(r'src="(\w+):', page)) == {"data"}


def test_help_imports_nothing_heavy():
    program = "import sys; from qagents.cli import main; main(['--help']); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split())
    assert not modules & {"qiskit", "numba", "scipy", "matplotlib", "torch", "pydantic"}


@pytest.mark.parametrize("suite", ["learning", "regret"])
def test_quick_benchmarks_measure_every_row(cli, suite):
    rows = cli(f"bench {suite} --quick --json").json["suites"][suite]
    assert len(rows) > 4
    assert all(row["value"] >= 0 for row in rows)


def test_a_measurement_is_judged_by_its_bounds():
    verdicts = [Measurement("", value, at_least=1, at_most=2).met for value in (0.9, 1, 2.1, None)]
    assert verdicts == [False, True, False, None]
