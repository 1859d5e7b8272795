"""What `reproduce` prints, saves and refuses."""

import csv
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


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
