"""The verdicts are computed: they accept true figures, reject planted errors, and admit doubt."""

import math

import numpy as np

from classical.statistics import Estimate
from qagents.reproduction import findings
from qagents.reproduction.exhibit import Exhibit


def test_a_statistic_of_the_same_law_passes_and_a_shifted_one_fails():
    rng = np.random.default_rng(0)

    def verdicts(shift):
        trials = [(rng.normal(20 + shift, 2, 100).mean(), rng.normal(20, 2, 100)) for _ in range(30)]
        return [findings.resampled("mean", theirs, ours, np.mean, 100).reproduced for theirs, ours in trials]

    assert sum(verdicts(0)) >= 29
    assert sum(verdicts(1.6)) <= 1


def test_wide_scatter_is_undecided_and_never_reproduced():
    assert findings.repeated("ties", 994, [1500, 18_000, 30_000]).verdict == "undecided"
    assert findings.repeated("ties", 994, [17_000, 18_000, 19_000]).verdict == "not reproduced"
    assert findings.repeated("ties", 994, [900, 1000, 1100]).verdict == "reproduced"
    shares = (Estimate(0.6, 0.05), Estimate(0.52, 0.05), Estimate(0.4, 0.05), math.nan)
    verdicts = [findings.claim("share", "leads", share, above=0.5).verdict for share in shares]
    assert verdicts == ["reproduced", "undecided", "not reproduced", "not reproduced"]


def test_a_figures_verdict_follows_from_its_findings():
    good, bad, open_ = (findings.claim("x", "", Estimate(mean, 1), above=0) for mean in (5, -5, 0))
    for parts, verdict in (
        ([good, findings.shown("x", None, 1.0, "")], "reproduced"),
        ([good, bad.printed()], "reproduced once corrected"),
        ([good, bad], "partly reproduced"),
        ([good, open_], "partly reproduced"),
        ([bad, good.printed()], "not reproduced"),
        ([open_], "undecided"),
    ):
        assert Exhibit("", parts).verdict == verdict
