import json
import os
from typing import NamedTuple

# Test workers already fill the cores, and threads that wait for each other slow them all.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ["MPLBACKEND"] = "agg"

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
