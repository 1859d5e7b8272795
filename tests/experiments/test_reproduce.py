"""The verdicts are computed: they accept true figures, reject planted errors, and admit doubt."""

import csv
import math
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import qagents
from classical.assignment.published import PUBLISHED
from classical.statistics import Estimate
from qagents.reproduction import amplitudes, critic, findings, maze, pursuit, swarms
from qagents.reproduction.catalogue import ENTRIES, select
from qagents.reproduction.exhibit import Exhibit, Setup
from qcircuits.running import Runner

ROOT = Path(__file__).parents[2]


def found(exhibit, words):
    return next(finding for finding in exhibit.findings if words in finding.quantity)


def test_every_table_and_result_figure_is_listed():
    figures = (
        [f"2.{n}" for n in range(1, 14)] + [f"3.{n}" for n in range(1, 9)] + [f"4.{n}" for n in range(2, 8)]
    )
    tables = ["2.1", "4.2", "4.4", "4.5", "4.6", "4.7", "4.8"]
    assert set(ENTRIES) == {
        "game-4.1",
        *(f"figure-{n}" for n in [*figures, 1, 2, 3]),
        *(f"table-{n}" for n in tables),
    }
    assert select([]) == select(["all"]) == list(ENTRIES.values())


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        ("Figure 2.10", ["figure-2.10"]),
        ("table4.4,fig.2.1 fig_2.1", ["figure-2.1", "table-4.4"]),
        ("2.1", ["figure-2.1", "table-2.1"]),
        ("§4.1 table-4.1 games", ["game-4.1"]),
        ("sync", ["figure-1", "figure-2", "figure-3"]),
        ("fig2", ["figure-2"]),
    ],
)
def test_ids_are_read_as_people_type_them(words, ids):
    assert [entry.id for entry in select(words.split())] == ids


@pytest.mark.parametrize("word", ["figure-2.14", "table-3.1", "2", "lerning"])
def test_an_unknown_id_is_refused_with_the_list(cli, word):
    finished = cli("reproduce figure-2.1", word)
    assert finished.status == 2
    assert word in finished.err
    assert "table-4.8" in finished.err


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


def test_the_circuit_figures_come_from_shots(monkeypatch):
    ids = ["figure-2.1", "figure-2.2", "game-4.1", "table-4.2"]
    result = qagents.reproduce(ids, quick=True, seed=0)
    assert list(result.verdicts.values()) == [
        "reproduced",
        "reproduced",
        "partly reproduced",
        "reproduced once corrected",
    ]
    wrong = [finding for finding in result.exhibits["game-4.1"].findings if finding.reproduced is False]
    assert [(finding.published, round(finding.ours.mean, 1)) for finding in wrong] == [(1, 0.5)]

    real = Runner.run
    monkeypatch.setattr(Runner, "run", lambda *arguments: [codes ^ 1 for codes in real(*arguments)])
    flipped = qagents.reproduce(ids, quick=True, seed=0)
    assert flipped.verdicts["figure-2.1"] == "not reproduced"
    assert found(flipped.exhibits["figure-2.2"], "marked action").reproduced is False
    assert found(flipped.exhibits["game-4.1"], "Eq. 157").reproduced is False
    assert flipped.verdicts["table-4.2"] != result.verdicts["table-4.2"]


def test_a_phase_that_is_one_percent_off_is_noticed(monkeypatch):
    real = Runner.sample

    def sample(runner, circuit, shots, values):
        return real(runner, circuit, shots, {**values, "phi1": 1.01 * values["phi1"]})

    monkeypatch.setattr(Runner, "sample", sample)
    assert found(amplitudes.one_parameter(Setup(True, "aer", 0)), "marked action").reproduced is False


def test_a_cost_table_is_judged_against_the_published_numbers(monkeypatch):
    setup = Setup(True, "exact", 0)
    assert swarms.table(setup, "4.4").verdict == "reproduced"
    assert found(swarms.table(setup, "4.4"), "fictitious play: mean").published == 12.5975
    gains = swarms.table(setup, "4.6")
    assert (found(gains, "K = 5: mean").reproduced, found(gains, "+ c): mean").reproduced) == (True, False)
    monkeypatch.setattr(swarms, "PUBLISHED", [PUBLISHED[0]._replace(mean=14.0)])
    assert swarms.table(setup, "4.4").verdict == "partly reproduced"


def test_learning_is_judged_as_printed_and_corrected():
    setup = Setup(True, "exact", 0)
    history = maze.history(setup, "S1", slips=False)
    assert found(history, "optimal policy").ours == pytest.approx(42)
    assert found(history, "Steps in the last tenth, as printed").ours.mean > 60
    table = pursuit.statistics(setup)
    assert found(table, "Final: mean steps when Grover wins").reproduced
    ties = found(table, "Final: both win")
    assert (ties.published, ties.ours.mean > 5000, bool(ties.reproduced)) == (994, True, False)


def test_the_neural_critic_matches_equation_139_only_once_it_is_corrected():
    pytest.importorskip("torch")
    result = qagents.reproduce("figure-3.4 figure-3.5", quick=True, seed=0)
    assert result.verdicts == {"figure-3.4": "reproduced once corrected", "figure-3.5": "reproduced"}
    # √10 against √5.
    assert found(result.exhibits["figure-3.4"], "as printed").ours == pytest.approx(100 * (2**0.5 - 1), abs=4)


def test_a_critic_that_diverges_is_not_reproduced(monkeypatch):
    pytest.importorskip("torch")

    def diverge(*_, **__):
        raise qagents.RunError("Training diverged.")

    monkeypatch.setattr(critic, "solve", diverge)
    assert qagents.reproduce("figure-3.7").verdicts == {"figure-3.7": "not reproduced"}


def test_without_torch_the_rest_runs_and_the_report_says_what_was_skipped(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    printed = cli(
        "reproduce figure-2.2 figure-3.1 figure-3.3 figure-2 --quick --seed 1 --out run --json"
    ).json
    verdicts = [item["verdict"] for item in printed["items"].values()]
    assert verdicts == ["reproduced", "reproduced", "skipped", "reproduced once corrected"]
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 3
    assert "Skipped. This needs torch" in page
    assert "What does not reproduce" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    with Path("run/findings.csv").open(encoding="utf-8-sig") as file:
        assert [row["verdict"] for row in csv.DictReader(file)].count("not reproduced") == 1
    alone = cli("reproduce figure-2.2 --quick --seed 1 --json").json
    assert alone["items"]["figure-2.2"] == printed["items"]["figure-2.2"]


def test_each_test_that_the_errata_name_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/errata.md").read_text(encoding="utf-8")))
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert named
    assert not named - set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE))


def test_an_export_is_refused_before_the_work_unless_one_exhibit_has_a_circuit(cli):
    refused = cli("reproduce control sync --qasm c.qasm")
    assert (refused.status, refused.out, "need a circuit" in refused.err) == (2, "", True)
    assert cli("reproduce table-4.2 figure-4.2 --quick --backend exact --qasm c.qasm").status == 0
