"""A sweep's rows and intervals."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sweep_files import REAL_REPORT, amplify_file, assert_each_row_is_its_own_run, rows

import qagents
from qagents.runs import Result
from qagents.sweeps.options import SweptCommand
from qagents.sweeps.outcomes import run_task
from qagents.sweeps.summary import summarise


def test_a_series_becomes_its_mean_and_timings_stay_out():
    options = {"case": "I", "method": "hungarian", "runs": 3, "dt": 0.5}
    values = run_task(SweptCommand("assign"), options, 5, keep=False).values
    assert values["costs.mean"] == pytest.approx(qagents.assign(**options, seed=5).costs.mean())
    assert not [name for name in values if "seconds" in name or name.startswith("methods")]


def test_a_share_that_never_failed_still_has_an_interval():
    summary = summarise([{"certified": True, "cost": None if seed else 2.0} for seed in range(20)])
    assert 0.1 < summary["certified"].estimate.margin < 0.25
    assert summary["cost"].seeds == 1


def test_rows_are_identical_on_any_number_of_workers(cli, monkeypatch):
    amplify_file(seeds=5, backends=("aer", "exact"))
    assert cli("sweep sweep.toml --out one --workers 1").status == 0
    monkeypatch.setattr(Result, "report", REAL_REPORT)
    printed = cli("sweep sweep.toml --out two --workers 2 --json").json
    assert Path("one/results.csv").read_bytes() == Path("two/results.csv").read_bytes()
    found = rows("two/results.csv")
    assert len(found) == printed["tasks"] == 20
    assert_each_row_is_its_own_run(found)
    counts = [int(row["counts.0"]) for row in found[:5]]
    summary = next(row for row in rows("two/summary.csv") if row["metric"] == "counts.0")
    interval = stats.t.interval(0.95, 4, np.mean(counts), stats.sem(counts))
    assert (float(summary["low"]), float(summary["high"])) == pytest.approx(interval)
    assert f"{np.mean(counts):.5g} ± " in Path("two/report.html").read_text(encoding="utf-8")
