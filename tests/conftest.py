import gc
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

# Test workers already fill the cores, and threads that wait for each other slow them all.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
# With Qiskit and torch loaded, the usual frequent collections take a tenth of the time.
gc.set_threshold(100_000)
os.environ["MPLBACKEND"] = "agg"
# Tables wrap at the terminal's width, which must not decide a test.
os.environ["COLUMNS"] = "110"

# Before anything else is imported: neither the tests nor a Python that they start may leave this machine.
SUPPORT = str(Path(__file__).with_name("support"))
sys.path.insert(0, SUPPORT)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [SUPPORT, os.environ.get("PYTHONPATH")]))

import address_guard  # noqa: E402

GUARD_FOLDER = tempfile.TemporaryDirectory(prefix="qagents-guard-")
os.environ[address_guard.LOG_VARIABLE] = str(Path(GUARD_FOLDER.name, "refused.txt"))
address_guard.install()

import numpy as np  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from scipy import stats  # noqa: E402

from qagents.cli import main  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder: `cli("amplify --actions 4 --marked", 1)`. Only the first is split."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more):
        status = main([*words.split(), *map(str, more)])
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def fits():
    """Whether counts agree with probabilities: no impossible outcome, and a chi-squared p above 1e-4."""

    def check(counts, probabilities):
        counts = np.ravel(counts).astype(float)
        expected = np.ravel(probabilities) * counts.sum()
        possible = expected > 1e-9
        if counts[~possible].any():
            return False
        statistic = ((counts - expected)[possible] ** 2 / expected[possible]).sum()
        return bool(possible.sum() == 1 or stats.chi2.sf(statistic, possible.sum() - 1) > 1e-4)

    return check


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(autouse=True)
def _stay_on_loopback():
    yield
    refusals = address_guard.take_refusals()
    assert not refusals, f"The test tried to leave this machine: {refusals}"


@pytest.fixture
def quick(monkeypatch):
    """Drawing reports, and the pauses between the retries of IBM's client, would take most of the time."""
    monkeypatch.setattr("qagents.runs.Result.report", lambda self: "report")
    monkeypatch.setattr("urllib3.Retry.sleep", lambda *_: None)
    # After one failed request for an access token, the next would wait a minute.
    monkeypatch.setattr(
        "ibm_cloud_sdk_core.token_managers.token_manager.TokenManager.paced_request_token",
        lambda self: self._save_token_info(self.request_token()),
    )


@pytest.fixture
def ibm(monkeypatch, tmp_path, tmp_path_factory):
    """A loopback server in place of IBM, with a free and a paid instance, and an empty working folder."""
    import matplotlib
    from ibm_server import IBMServer
    from qiskit_ibm_runtime.accounts import management

    from qcircuits.hardware.service import tracking, transport

    home = tmp_path_factory.mktemp("home")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLCONFIGDIR", matplotlib.get_cachedir())
    # The client reads HOME once, when it is imported.
    monkeypatch.setattr(
        management, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(home / ".qiskit/qiskit-ibm.json")
    )
    # Waits take no time, and the server's lags go by the number of questions.
    pauses = []
    clock = SimpleNamespace(sleep=pauses.append, monotonic=time.monotonic)
    for module in (tracking, transport):
        monkeypatch.setattr(module, "time", clock)
    with IBMServer() as server:
        for name, value in server.environment(home).items():
            monkeypatch.setenv(name, value)
        server.pauses = pauses
        yield server
