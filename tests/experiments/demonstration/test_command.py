"""The command `demo`."""

import re
from pathlib import Path


def test_the_demo_writes_one_self_contained_report_and_never_overwrites_one(cli):
    Path("qagents-demo").mkdir()
    run = cli("demo --seed 0 --json").json
    assert run["learning"]["shots_used"] == sum(run["learning"]["steps"])
    assert run["swarm"]["distinct"] == 1
    assert run["sync"]["certified"]
    assert run["team"]["p_value"] < 1e-3
    page = Path("qagents-demo-2/report.html").read_text(encoding="utf-8")
    assert page.count("<h2") == 6
    assert "0.4636 and 0.6847" in page
    assert set(re.findall(r'src="(\w+):', page)) == {"data"}
