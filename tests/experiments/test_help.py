import subprocess
import sys


def test_help_imports_nothing_heavy():
    program = "import sys; from qagents.cli import main; main(['--help']); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split())
    assert not modules & {"qiskit", "numba", "scipy", "matplotlib", "torch", "pydantic"}
