"""Every suite at its quick size, with the real peers."""

import math

import pytest

from qagents.benchmarks.command import suite_names

MIN_ROWS = {
    "applications": 3,
    "commands": 3,
    "course": 5,
    "files": 3,
    "hardware": 4,
    "reproduction": 1,
    "sweeps": 3,
}


@pytest.mark.parametrize("suite", suite_names())
def test_a_quick_run_gives_finite_measurements(cli, suite):
    rows = cli(f"bench {suite} --quick --json").json["suites"][suite]
    assert len(rows) >= MIN_ROWS.get(suite, 5)
    for row in rows:
        if row["value"] is None:
            assert row["detail"] == "This needs two cores." or "needs toqito" in row["detail"], row
        else:
            assert math.isfinite(row["value"]), row
            assert row["value"] >= 0 or suite not in ("learning", "regret"), row
