import subprocess
import sys

import pytest

from qagents.benchmarks import Measurement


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
